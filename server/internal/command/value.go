package command

import (
	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
)

// valueOf is a pointer to the value type T.
type valueOf[T any] interface {
	*T
	store.Value
}

// find returns the value at key, nil if there is none, or an error if it has another type.
func find[T any, P valueOf[T]](c *Call, key []byte) (P, error) {
	v, err := c.value(key)
	if v == nil {
		return nil, err
	}
	typed, ok := v.(P)
	if !ok {
		return nil, errWrongType
	}
	return typed, nil
}

// open is find, but gives a missing key an empty value, which save can then store.
func open[T any, P valueOf[T]](c *Call, key []byte) (P, error) {
	v, err := find[T, P](c, key)
	if v == nil && err == nil {
		v = new(T)
	}
	return v, err
}

// entry returns what is known of a key, until the command's next change. A missing
// or expired key gives the zero Entry.
func (c *Call) entry(key []byte) *store.Entry { return &c.Tx.Key(key).Entry }

// exists reports whether key holds a value of any type.
func (c *Call) exists(key []byte) bool { return c.entry(key).Exists() }

// hasKind reports whether key holds a value of the given kind, without reloading it. It fails if
// key holds another kind.
func (c *Call) hasKind(key []byte, kind store.Kind) (bool, error) {
	e := c.entry(key)
	if e.Exists() && e.Kind != kind {
		return false, errWrongType
	}
	return e.Exists(), nil
}

// value returns the value at key, of any type, or nil.
func (c *Call) value(key []byte) (store.Value, error) {
	v, err := c.Tx.Value(key)
	if err != nil {
		return nil, err
	}
	if v != nil {
		c.Notes.Hits++
		c.explainTime(v.Size())
		return v, nil
	}
	c.Notes.Misses++
	if c.Spec.Is(Reads) && !c.Notes.Rerun {
		c.Hub.Notify(event.KeyMiss, key)
	}
	return nil, nil
}

// save stores a value that the handler changed in place, or that open made, and
// keeps the key's TTL. A collection left empty is deleted.
func (c *Call) save(key []byte, v store.Value, why event.Event) { c.Tx.Put(key, v, store.KeepTTL, why) }

// replace stores v over whatever key holds, without reloading that, to expire at
// a time, never (0) or as before ([store.KeepTTL]). An empty collection deletes the key.
func (c *Call) replace(key []byte, v store.Value, expireAt int64, why event.Event) error {
	if store.Empty(v) {
		c.remove(key)
		return nil
	}
	if err := upstash.CheckRecord(c.Plan, store.RecordSize(v)); err != nil {
		return err
	}
	c.Tx.Put(key, v, expireAt, why)
	return nil
}

// remove deletes a key, and reports whether it existed.
func (c *Call) remove(key []byte) bool { return c.Tx.Remove(key, event.Del) }
