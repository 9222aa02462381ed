// Package console drives the real `fakestash` binary's web pages in headless
// Chromium. It holds only tests, which need the build tag ci, and chromium on PATH:
// without that they are skipped, or fail when CI=true.
package console
