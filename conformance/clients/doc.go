// Package clients proves that published Redis clients, and libraries built on
// them, work against fakestash with nothing changed but the address. Its tests
// need the build tag ci.
package clients
