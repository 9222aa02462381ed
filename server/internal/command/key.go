package command

import (
	"github.com/fakestash/fakestash/store"
)

var keyCommands = []row{
	{"COPY", -3, Writes, both(at(1, Read), at(2, Replace)), copyKey},
	{"DEL", -2, Writes, span(1, -1, 1, Drop), del},
	{"DUMP", 2, Reads, first(Read), dump},
	{"EXISTS", -2, Reads | Fast, span(1, -1, 1, Peek), existsKeys},
	{"EXPIRE", -3, Writes | Fast, first(Drop), expire(inSeconds)},
	{"EXPIREAT", -3, Writes | Fast, first(Drop), expire(atSeconds)},
	{"EXPIRETIME", 2, Reads | Fast, first(Peek), keyTTL(atSeconds)},
	{"KEYS", 2, Reads | Dangerous, nil, matchKeys},
	{"MEMORY USAGE", -3, Reads, at(2, Peek), memoryUsage},
	{"PERSIST", 2, Writes | Fast, first(Drop), persist},
	{"PEXPIRE", -3, Writes | Fast, first(Drop), expire(inMillis)},
	{"PEXPIREAT", -3, Writes | Fast, first(Drop), expire(atMillis)},
	{"PEXPIRETIME", 2, Reads | Fast, first(Peek), keyTTL(atMillis)},
	{"PTTL", 2, Reads | Fast, first(Peek), keyTTL(inMillis)},
	{"RANDOMKEY", 1, Reads, nil, randomkey},
	{"RENAME", 3, Writes, both(at(1, Edit), at(2, Drop)), rename},
	{"RENAMENX", 3, Writes | Fast, both(at(1, Edit), at(2, Drop)), renamenx},
	{"RESTORE", -4, Writes | Dangerous, first(Replace), restore},
	{"SCAN", -2, Reads, nil, scanKeys},
	{"TOUCH", -2, Reads | Fast, span(1, -1, 1, Peek), touch},
	{"TTL", 2, Reads | Fast, first(Peek), keyTTL(inSeconds)},
	{"TYPE", 2, Reads | Fast, first(Peek), keyType},
	{"UNLINK", -2, Writes | Fast, span(1, -1, 1, Drop), del},
	{"WAIT", 3, 0, nil, wait},
	{"WAITAOF", 4, 0, nil, waitaof},
}

// readEntry is entry for a command that only reads, which counts as a hit or a miss.
func (c *Call) readEntry(key []byte) *store.Entry {
	e := c.entry(key)
	if e.Exists() {
		c.Notes.Hits++
	} else {
		c.Notes.Misses++
	}
	return e
}

// countKeys answers with the number of arguments for which f is true.
func (c *Call) countKeys(f func(key []byte) bool) error {
	n := 0
	for _, key := range c.Args[1:] {
		if f(key) {
			n++
		}
	}
	c.Out.Count(n)
	return nil
}

// DEL key [key ...], and UNLINK
func del(c *Call) error { return c.countKeys(c.remove) }

// EXISTS key [key ...]
func existsKeys(c *Call) error {
	return c.countKeys(func(key []byte) bool { return c.readEntry(key).Exists() })
}

// TOUCH key [key ...]
func touch(c *Call) error { return c.countKeys(c.Tx.Touch) }

// TYPE key
func keyType(c *Call) error {
	c.Out.Status(c.readEntry(c.Args[1]).Kind.String())
	return nil
}

// MEMORY USAGE key [SAMPLES count]
func memoryUsage(c *Call) error {
	key := c.Args[2]
	p := c.parse(3)
	for p.option("SAMPLES", 1) {
		if p.int() < 0 {
			p.fail(errSyntax)
		}
	}
	if e := c.entry(key); e.Exists() {
		c.Out.Int(int64(len(key)) + e.Memory())
	} else {
		c.Out.Null()
	}
	return p.done()
}

// RENAME key newkey
func rename(c *Call) error {
	c.Out.OK()
	return c.moveKey(c.Args[1], c.Args[2])
}

// RENAMENX key newkey
func renamenx(c *Call) error {
	taken := c.exists(c.Args[1]) && c.exists(c.Args[2])
	c.Out.Flag(!taken)
	if taken {
		return nil
	}
	return c.moveKey(c.Args[1], c.Args[2])
}

func (c *Call) moveKey(from, to []byte) error {
	v, err := c.value(from)
	switch {
	case err != nil:
		return err
	case v == nil:
		return errNoSuchKey
	case string(from) == string(to):
		return nil
	}
	c.Tx.Rename(from, to)
	return nil
}
