// Package advice turns what happened on a server into findings: the things that
// will be slow, or fail, on Upstash.
package advice
