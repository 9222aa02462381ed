package console

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

const (
	keysShown = 20
	nameShown = 200             // bytes
	longestID = 64 * limits.KiB // of a key that can be opened: twice what Upstash allows
)

// ranks are the orders in which the page can list keys.
var ranks = map[string]func(server.KeyInfo) float64{
	"name":     nil,
	"nearest":  func(k server.KeyInfo) float64 { return max(share(k.FullRead), share(k.Size), share(k.Memory)) },
	"elements": func(k server.KeyInfo) float64 { return float64(k.Elements) },
	"size":     func(k server.KeyInfo) float64 { return float64(k.Size.Used) },
	"fullRead": func(k server.KeyInfo) float64 { return float64(k.FullRead.Used) },
	"memory":   func(k server.KeyInfo) float64 { return float64(k.Memory.Used) },
}

func share(g server.Gauge) float64 {
	if g.Limit == 0 {
		return float64(g.Used) / math.MaxInt64 // so that size still orders keys that no limit binds
	}
	return float64(g.Used) / float64(g.Limit)
}

type keyRow struct {
	server.KeyInfo        // without its name
	ID             []byte `json:"id"`
	Name           text   `json:"name"`
	NameSize       int    `json:"nameSize"`
	Cut            bool   `json:"cut"` // Name is only its start
}

func rowOf(info server.KeyInfo) keyRow {
	name := info.Key
	info.Key = ""
	id := append([]byte{}, name[:min(len(name), longestID)]...)
	return keyRow{info, id, spell(printable.Cut(name, nameShown)), len(name), len(name) > nameShown}
}

// keyName is how the page names a key: by two fields of its row.
type keyName struct {
	ID       []byte
	NameSize int
}

func (k keyName) whole() (string, error) {
	if k.NameSize > len(k.ID) {
		return "", fmt.Errorf("The console cannot use a key whose name is over %d bytes.", longestID)
	}
	return string(k.ID), nil
}

type keysQuery struct {
	Match string
	Order string
	After *struct {
		server.KeyInfo
		ID []byte
	}
}

type keysPage struct {
	Keys    []keyRow      `json:"keys"`
	More    bool          `json:"more"`
	Matches int           `json:"matches"`
	Took    time.Duration `json:"took"` // the page rests many times as long before it asks again
}

// findKeys walks the keys for one request at a time, so that no number of tabs takes more than a core.
func (c *console) findKeys(ctx context.Context, q keysQuery) (page keysPage, err error) {
	rank, known := ranks[q.Order]
	if !known {
		return page, fmt.Errorf("Keys cannot be sorted by %.40q.", q.Order)
	}
	query := server.KeyQuery{Match: pattern(q.Match), Rank: rank, Count: keysShown + 1}
	if q.After != nil {
		query.After = &q.After.KeyInfo
		query.After.Key = string(q.After.ID)
	}
	select {
	case c.walking <- struct{}{}:
		defer func() { <-c.walking }()
	case <-ctx.Done():
		return page, ctx.Err()
	}
	began := time.Now()
	keys, matches, err := c.server.FindKeys(query)
	page = keysPage{[]keyRow{}, len(keys) > keysShown, matches, time.Since(began)}
	for _, key := range keys[:min(len(keys), keysShown)] {
		page.Keys = append(page.Keys, rowOf(key))
	}
	return page, err
}

var escape = regexp.MustCompile(`\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)

// pattern reads what was typed as a glob, in which bytes can be spelled out as the page
// shows them. Without a wildcard, it matches anywhere in a name.
func pattern(typed string) string {
	if !strings.ContainsAny(escape.ReplaceAllString(typed, ""), "*?[") {
		typed = "*" + typed + "*"
	}
	return escape.ReplaceAllStringFunc(typed, func(spelled string) string {
		if char, err := strconv.Unquote(`"` + spelled + `"`); err == nil {
			return `\` + char
		}
		return spelled
	})
}

func (c *console) evict(_ context.Context, k keyName) (struct{}, error) {
	key, err := k.whole()
	if err == nil {
		err = c.server.Evict(key)
	}
	return struct{}{}, err
}
