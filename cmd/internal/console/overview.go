package console

import (
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

const (
	keysShown = 10
	nameShown = 200             // bytes
	longestID = 64 * limits.KiB // of a key that can be evicted: twice what Upstash allows
	// A walk of the keys is reused for many times as long as it took, so that a
	// big database costs no more to watch than a small one.
	restFactor  = 50
	longestRest = 10 * time.Second
)

// overview is all that the page polls for.
type overview struct {
	Plan      limits.Plan      `json:"plan"`
	Footprint server.Footprint `json:"footprint"`
	Report    server.Report    `json:"report"`
	Keys      []keyRow         `json:"keys"`
}

type keyRow struct {
	server.KeyInfo
	// ID is the exact name in base64, where Key is for show. It is nil for a name that is too long.
	ID *string `json:"id"`
}

// ranking remembers the biggest keys between walks.
type ranking struct {
	mu    sync.Mutex // guards the rest, and is held during a walk
	keys  []keyRow
	stale time.Time
}

func (r *ranking) get(s *server.Server) []keyRow {
	r.mu.Lock()
	defer r.mu.Unlock()
	if began := time.Now(); !began.Before(r.stale) {
		r.keys = []keyRow{}
		for _, info := range s.BiggestKeys(keysShown) {
			r.keys = append(r.keys, rowOf(info))
		}
		r.stale = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	return r.keys
}

func (r *ranking) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stale = time.Time{}
}

func rowOf(info server.KeyInfo) keyRow {
	row := keyRow{KeyInfo: info}
	if len(info.Key) <= longestID {
		row.ID = new(base64.StdEncoding.EncodeToString([]byte(info.Key)))
	}
	if len(info.Key) > nameShown {
		row.Key = info.Key[:nameShown] + "…"
	}
	return row
}

func (c *console) serveOverview(w http.ResponseWriter, _ *http.Request) {
	s := c.server
	_ = send(w, overview{s.Plan(), s.Footprint(), s.Report(), c.ranking.get(s)}) // it fails only if the page has gone
}

// evict takes a key's ID as its body.
func (c *console) evict(w http.ResponseWriter, r *http.Request) {
	key, err := io.ReadAll(base64.NewDecoder(base64.StdEncoding, http.MaxBytesReader(w, r.Body, 2*longestID)))
	if err != nil {
		http.Error(w, "The body must be a key's name in base64: "+err.Error(), http.StatusBadRequest)
		return
	}
	err = c.server.Evict(string(key))
	c.ranking.forget()
	switch {
	case errors.Is(err, server.ErrNoKey):
		http.Error(w, "That key no longer exists.", http.StatusNotFound)
	case err != nil:
		http.Error(w, printable.Text(err.Error()), http.StatusConflict)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}
