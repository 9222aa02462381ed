package tiering

import "slices"

// Hold keeps the reloads of one key from finishing.
type Hold struct {
	tier     *Tier
	key      string
	released chan struct{}
}

// Hold makes every reload of key wait until the Hold is released.
func (t *Tier) Hold(key string) *Hold {
	h := &Hold{t, key, make(chan struct{})}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holds[key] = append(t.holds[key], h)
	return h
}

// Release lets reloads finish, unless another Hold stops them. A second call does nothing.
func (h *Hold) Release() {
	t := h.tier
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.holds[h.key], h)
	if i < 0 {
		return
	}
	close(h.released)
	t.holds[h.key] = slices.Delete(t.holds[h.key], i, i+1)
	if len(t.holds[h.key]) == 0 {
		delete(t.holds, h.key)
	}
}

// ReleaseAll releases every Hold.
func (t *Tier) ReleaseAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, holds := range t.holds {
		for _, h := range holds {
			close(h.released)
		}
	}
	clear(t.holds)
}

func (t *Tier) firstHold(key string) *Hold {
	t.mu.Lock()
	defer t.mu.Unlock()
	if holds := t.holds[key]; len(holds) > 0 {
		return holds[0]
	}
	return nil
}
