package command

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/tiering"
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

// entry returns what is known of a key without its value. A missing or expired
// key gives the zero Entry.
func (c *Call) entry(key []byte) store.Entry {
	e := c.Keys.Peek(key)
	if e.Expired(c.Now) {
		return store.Entry{}
	}
	return e
}

// exists reports whether key holds a value of any type.
func (c *Call) exists(key []byte) bool {
	e := c.entry(key)
	return e.Exists()
}

// value returns the value at key, of any type, or nil.
func (c *Call) value(key []byte) (store.Value, error) {
	e := c.Keys.Get(key, c.Now)
	if !e.Exists() {
		c.Notes.Misses++
		if c.Spec.Is(Reads) && !c.Notes.Rerun {
			c.Hub.Notify("keymiss", key)
		}
		return nil, nil
	}
	if e.Cold() { // only a key that a script did not declare
		if err := c.Engine.Reload(key); err != nil {
			return nil, err
		}
		return c.value(key)
	}
	c.Notes.Hits++
	c.noteUse(e.Size)
	if !e.Stale(c.Now) {
		return e.Value, nil
	}
	// The engine removes expired fields before any handler runs, unless the key is
	// undeclared in a script that shares its lock. That reader gets a copy.
	v, err := tiering.Clone(e.Value)
	if err == nil {
		v.(store.Expiring).Expire(c.Now)
	}
	return v, err
}

// save stores a value that the handler changed in place, or that open made, and
// keeps the key's TTL. A collection left empty is deleted. See [Engine.Changed]
// for the event.
func (c *Call) save(key []byte, v store.Value, event string) {
	if !isEmpty(v) {
		c.put(key, v, store.KeepTTL, event)
	} else if c.Keys.Delete(key) {
		c.Engine.Changed(key, nil, event)
		c.Engine.Changed(key, nil, "del")
	}
}

// replace stores v over whatever key holds, without reloading that, to expire at
// a time, never (0) or as before ([store.KeepTTL]). An empty collection deletes the key.
func (c *Call) replace(key []byte, v store.Value, expireAt int64, event string) error {
	if isEmpty(v) {
		c.remove(key)
		return nil
	}
	if err := c.Plan.CheckRecord(v.Size()); err != nil {
		return err
	}
	c.put(key, v, expireAt, event)
	return nil
}

func (c *Call) put(key []byte, v store.Value, expireAt int64, event string) {
	if c.Keys.Put(key, v, expireAt, c.Now) {
		c.Engine.Created(key)
	}
	c.Engine.Changed(key, v, event)
}

// remove deletes a key, and reports whether it existed.
func (c *Call) remove(key []byte) bool {
	existed := c.Keys.Delete(key)
	if existed {
		c.Engine.Changed(key, nil, "del")
	}
	return existed
}

func isEmpty(v store.Value) bool { return v.Len() == 0 && v.Kind().GoneWhenEmpty() }
