// Package kits holds the sources of the npm package and the Python wheel, for cmd/release to pack.
package kits

import "embed"

// Files has the folders npm and python.
//
//go:embed npm/*.* python/README.md python/fakestash/*.py python/fakestash/py.typed
var Files embed.FS
