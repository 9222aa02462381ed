package console

import (
	"net/http"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// overview is what the page shows of the server as a whole.
type overview struct {
	Addr      string           `json:"addr"`
	Plan      limits.Plan      `json:"plan"`
	Footprint server.Footprint `json:"footprint"`
	Report    server.Report    `json:"report"`
}

func (c *console) serveOverview(w http.ResponseWriter, _ *http.Request) {
	s := c.server
	send(w, overview{s.Addr(), s.Plan(), s.Footprint(), s.Report()})
}
