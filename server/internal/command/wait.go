package command

import (
	"errors"

	"github.com/fakestash/fakestash/store"
)

// WAIT numreplicas timeout
func wait(c *Call) error {
	p := c.parse(1)
	replicas := p.int()
	c.Out.Int(0)
	return c.awaitReplicas(replicas, &p)
}

// WAITAOF numlocal numreplicas timeout
//
// Upstash stores every write on disk, so the local count is always 1.
func waitaof(c *Call) error {
	p := c.parse(1)
	local := p.int()
	if local != 0 && local != 1 {
		p.fail(errors.New("ERR value is out of range, value must between 0 and 1"))
	}
	replicas := p.atLeast(0, errNotPositive)
	c.Out.Array(2)
	c.Out.Int(1)
	c.Out.Int(0)
	return c.awaitReplicas(replicas, &p)
}

// awaitReplicas reads a timeout in milliseconds. There are no replicas, so a
// command that asks for any waits all that time.
func (c *Call) awaitReplicas(replicas int64, p *parser) error {
	timeout := p.timeoutMillis(c.Now)
	if p.err == nil && replicas > 0 && c.MayBlock {
		return c.block(nil, store.None, timeout)
	}
	return p.err
}
