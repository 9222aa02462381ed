// Package script is not built yet.
package script

// Runtime holds a server's scripts and functions. The zero Runtime is ready.
type Runtime struct{}

// Program is a compiled script or function.
type Program struct{}
