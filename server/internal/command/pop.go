package command

import (
	"errors"

	"github.com/fakestash/fakestash/store"
)

// This file holds what the pops of lists, sets and sorted sets share.

// parsePopCount reads the `[count]` that follows a pop's key. Without one, it is 1.
func (c *Call) parsePopCount() (count int64, given bool, err error) {
	p := c.parse(2)
	if !p.more() {
		return 1, false, nil
	}
	if len(p.rest) > 1 {
		return 0, true, errSyntax
	}
	count = p.atLeast(0, errNotPositive)
	return count, true, p.err
}

// multiPop is the request of LMPOP, ZMPOP and their blocking forms.
type multiPop struct {
	keys    [][]byte
	second  bool // the second of the two ends was named: RIGHT or MAX
	count   int64
	timeout int64
}

// parseMultiPop reads `[timeout] numkeys key [key ...] end [COUNT count]`, where
// end is one of two words. Only a command that blocks has the timeout.
func (c *Call) parseMultiPop(firstEnd, secondEnd string) (multiPop, error) {
	m := multiPop{count: 1}
	p := c.parse(1)
	if c.Spec.Is(Blocks) {
		p.next()
	}
	m.keys = p.list(p.atLeast(1, errNumKeys), errSyntax)
	m.second = p.either(firstEnd, secondEnd)
	if p.option("COUNT", 1) {
		m.count = p.atLeast(1, errors.New("ERR count should be greater than 0"))
	}
	err := p.done()
	if err != nil || !c.Spec.Is(Blocks) {
		return m, err
	}
	p = c.parse(1) // Redis checks the timeout last
	m.timeout = p.timeout(c.Now)
	return m, p.err
}

// popFirst calls pop on the first of the keys that exists. If none does, a
// command that blocks waits for one, and any other answers with a null array.
func popFirst[T any, P valueOf[T]](c *Call, keys [][]byte, timeout int64, pop func(key []byte, v P)) error {
	for _, key := range keys {
		v, err := find[T, P](c, key)
		if v != nil {
			pop(key, v)
		}
		if v != nil || err != nil {
			return err
		}
	}
	if c.Spec.Is(Blocks) {
		return c.block(keys, store.KindOf(P(nil)), timeout)
	}
	c.Out.NullArray()
	return nil
}

// blockingPop is popFirst for `key [key ...] timeout`.
func blockingPop[T any, P valueOf[T]](c *Call, pop func(key []byte, v P)) error {
	last := len(c.Args) - 1
	p := c.parse(last)
	timeout := p.timeout(c.Now)
	if p.err != nil {
		return p.err
	}
	return popFirst(c, c.Args[1:last], timeout, pop)
}
