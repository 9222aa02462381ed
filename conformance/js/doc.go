// Package js runs published JavaScript clients against fakestash. Install them
// with `npm ci` in this folder. Each *.test.mjs file gets a server of its own,
// which it finds through the variables of [server.Server.Env]. The tests need
// the build tag ci.
package js
