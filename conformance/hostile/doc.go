// Package hostile checks that no command, payload or client can crash the
// server, exhaust its memory or hold up others.
package hostile
