// Package console drives the real `fakestash` binary's web pages in headless
// Chromium. It holds only tests, which need chromium on PATH: without it they
// are skipped, or fail when CI=true.
package console
