// Package keyspace tests what the key commands promise beyond a fixed reply:
// that scans page and miss nothing, and which commands leave a cold key on disk.
package keyspace
