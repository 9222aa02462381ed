package command

import (
	"slices"
	"strings"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

// This file holds the commands that walk the keyspace. They read only what
// stays in memory of each key, and so take no key's lock.

// keysPerScan is about how many keys Upstash examines for one page of SCAN.
const keysPerScan = 10_000

// keyScan is the options of SCAN.
type keyScan struct {
	scanOptions
	kind     string
	byKind   bool
	withType bool
}

func parseKeyScan(p parser) (keyScan, error) {
	o := keyScan{scanOptions: newScanOptions()}
	for p.more() {
		switch {
		case o.parse(&p):
		case p.option("TYPE", 1):
			o.kind = dense.View(p.next())
			o.byKind = true
		case p.flag("WITHTYPE"):
			o.withType = true
		default:
			p.fail(errSyntax)
		}
	}
	return o, p.err
}

// SCAN cursor [MATCH pattern] [COUNT count] [TYPE type] [WITHTYPE]
//
// As on Upstash, COUNT is the number of matches to return, not of keys to examine.
func scanKeys(c *Call) error {
	cursor, err := parseCursor(c.Args[1])
	if err != nil {
		return err
	}
	o, err := parseKeyScan(c.parse(2))
	if err != nil {
		return err
	}
	room := o.count
	if c.Plan.ScanCount > 0 {
		room = min(room, c.Plan.ScanCount)
	}
	var page []string
	budget := max(keysPerScan, room)
	c.writeCursor(c.Keys.Scan(cursor, c.Now, func(name string, e *store.Entry) bool {
		budget--
		if budget < 0 {
			return false
		}
		c.workOn(1, keyTime)
		c.workOnBytes(len(name))
		if o.byKind && !strings.EqualFold(o.kind, e.Kind.String()) || !o.pattern.Match(name) {
			return true
		}
		room--
		if room < 0 {
			return false
		}
		page = append(page, name)
		if o.withType {
			page = append(page, e.Kind.String())
		}
		return true
	}))
	c.Out.Strings(page)
	return nil
}

// KEYS pattern
func matchKeys(c *Call) error {
	if err := upstash.CheckKeysTotal(c.Plan, c.Keys.Len(c.Now)); err != nil {
		return err
	}
	pattern, err := glob.Compile(dense.View(c.Args[1]))
	if err != nil {
		return err
	}
	var names []string
	c.Keys.Scan(0, c.Now, func(name string, _ *store.Entry) bool {
		c.workOn(1, keyTime)
		c.workOnBytes(len(name))
		if pattern.Match(name) {
			names = append(names, name)
		}
		return c.errIfClosing() == nil
	})
	if err := c.errIfClosing(); err != nil {
		return err
	}
	slices.Sort(names)
	if err := upstash.CheckKeysMatches(c.Plan, int64(len(names))); err != nil {
		return err
	}
	c.Out.Strings(names)
	return nil
}

// RANDOMKEY
func randomkey(c *Call) error {
	c.Out.StringOrNull(c.Keys.Random(c.Now, c.random()))
	return nil
}
