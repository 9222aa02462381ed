// Package miniredis runs one suite against miniredis and against fakestash's package of that name.
package miniredis
