// Package load checks a server at scale: many connections, many servers, far
// more data than memory, and a Close that comes at a bad moment.
package load
