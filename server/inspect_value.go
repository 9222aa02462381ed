package server

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server/internal/db"
	"github.com/fakestash/fakestash/server/internal/rows"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering/fault"
)

// ValueQuery asks for part of a value, which is laid out as a table.
type ValueQuery struct {
	From string // the At of the first row; empty for the start
	Rows int    // 100 if 0
	// Each cell is cut to Width bytes (1,024 if 0), from byte Offset on.
	Offset, Width int
	// Reload brings a key back from disk, which takes as long as it would for a client.
	Reload bool
}

// ValuePage is part of a value. It has no columns if the key is Cold or Busy.
type ValuePage struct {
	KeyInfo
	Busy    bool // a command is holding the key, or the whole database
	Columns []string
	Rows    []ValueRow
	Next    string // the At of the row after these; empty at the end
}

// ValueRow is one element of a value: a string has one.
type ValueRow struct {
	At    string   // the row's place, which ValueQuery.From takes
	Cells []string // the bytes asked for
	Sizes []int    // the length of each whole cell, in bytes
}

// Inspect returns part of a key's value, or [ErrNoKey]. It is not a command: the meter, the report,
// MONITOR and recordings do not see it. Unless it reloads the key, it joins no lock's
// queue and does not count as a use. Rows can be missed or repeated if the value changes between pages.
func (s *Server) Inspect(key string, q ValueQuery) (page ValuePage, err error) {
	from, err := rows.ParsePlace(q.From)
	if err != nil {
		return page, err
	}
	if min(q.Rows, q.Offset, q.Width) < 0 {
		return page, errors.New("a page's rows, offset and width cannot be negative")
	}
	err = core(s).db.Do(func() error {
		tx := core(s).db.NewTx("(inspect)")
		defer tx.Relieve()
		defer tx.End()
		entry, err := lookAt(s, tx, key, q.Reload)
		if err != nil {
			return err
		}
		page.KeyInfo = keyInfo(key, entry, core(s).service.Plan(), tx.Now())
		page.Busy = entry.Value == nil && !entry.Cold()
		return fault.Contain(func() error { // a page of a stream may be unreadable
			page.fill(q, from, entry.Value, tx.Now())
			return nil
		})
	})
	if err != nil {
		return ValuePage{}, fmt.Errorf("inspect %.100q: %w", key, err)
	}
	return page, nil
}

// lookAt returns a key's entry, which has a value only if the key is in memory and tx has locked it.
func lookAt(s *Server, tx *db.Tx, key string, reload bool) (*store.Entry, error) {
	tx.ReadClock()
	name := []byte(key)
	entry := new(core(s).service.Keys.Peek(name))
	switch {
	case !entry.Cold():
		if h := lockSoon(tx, key); h != nil {
			entry = &h.Entry
		}
	case reload:
		if err := tx.Begin(store.ItsKeys, store.Key{Name: name, Access: store.Read}); err != nil {
			return nil, err
		}
		entry = &tx.Key(name).Entry
	}
	if !entry.Exists() || entry.Expired(tx.Now()) {
		return nil, ErrNoKey
	}
	return entry, nil
}

// lockSoon tries to lock a key for about 50 ms, and then returns nil. It does not join
// the lock's queue, where it would hold up the commands behind it.
func lockSoon(tx *db.Tx, key string) *store.Handle {
	const tries = 50
	for range tries {
		if tx.Share(false) {
			if h := tx.TryKey(key); h != nil {
				return h
			}
			tx.End()
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

func (p *ValuePage) fill(q ValueQuery, from rows.Place, value store.Value, now int64) {
	columns, all := rows.Of(value, from, now)
	p.Columns = columns
	for at, cells := range all {
		if len(p.Rows) == cmp.Or(q.Rows, 100) {
			p.Next = at.String()
			return
		}
		row := ValueRow{At: at.String()}
		for _, cell := range cells {
			part := printable.Cut(cell[min(q.Offset, len(cell)):], cmp.Or(q.Width, 1024))
			row.Cells = append(row.Cells, strings.Clone(part))
			row.Sizes = append(row.Sizes, len(cell))
		}
		p.Rows = append(p.Rows, row)
	}
}
