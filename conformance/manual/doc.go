// Package manual checks the Markdown files: that their links resolve, and, with the build tag ci,
// that the Go and shell examples of the README and the guides run.
package manual
