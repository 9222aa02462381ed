//go:build ci

package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fakestash/fakestash/server"
)

// start returns a server that fails the test if what a client sends of its own accord is reported as unsupported.
func start(t *testing.T, options ...server.Option) *server.Server {
	s := server.RunT(t, options...)
	t.Cleanup(func() {
		for _, f := range s.Report().Findings {
			assert.NotEqual(t, server.FindingUnsupported, f.Kind, f.Message)
		}
	})
	return s
}
