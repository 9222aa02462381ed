// Package concurrency checks that commands which run side by side behave as if
// they ran one at a time, and that none is lost, doubled or left waiting.
package concurrency
