package command

import (
	"fmt"

	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

// This file refuses the writes to streams whose work is a product of two sizes.
// A write cannot stop halfway, so its work is checked before its first change.

const (
	maxGroupChecks = 1 << 26   // of one entry against one group
	maxMentions    = 16        // of one stream in an XREADGROUP
	maxNameBytes   = 128 << 20 // the group's and consumer's names, once for each stream
)

var (
	errGroupChecks = fmt.Errorf("ERR the entries times the stream's groups are more than fakestash handles in one command, "+
		"which is %d; remove fewer at a time, or use KEEPREF", maxGroupChecks)
	errMentions  = fmt.Errorf("ERR a stream is named more often than fakestash handles in one XREADGROUP, which is %d times", maxMentions)
	errNameBytes = fmt.Errorf("ERR the names of the group and consumer, once for each stream, "+
		"are more than fakestash handles in one XREADGROUP, which is %d bytes", maxNameBytes)
)

// checkGroupWork counts the work of applying a policy to some entries, or refuses it.
func (c *Call) checkGroupWork(s *stream.Stream, policy stream.Policy, entries int64) error {
	if policy == stream.KeepRefs {
		return nil
	}
	checks := entries * int64(s.GroupCount())
	if checks > maxGroupChecks {
		return errGroupChecks
	}
	c.workOn(int(checks), compareTime)
	return nil
}

// checkTrimWork is checkGroupWork for a trim, which asks the groups only about pending entries.
func (c *Call) checkTrimWork(s *stream.Stream, t *streamTrim) error {
	if t.refs.policy == stream.KeepRefs {
		return nil
	}
	var pending int64
	for g := range s.Groups() {
		pending += int64(g.Pending.Len())
	}
	reach := min(max(t.excess(s), 0), zeroIsAll(t.limit))
	if t.refs.policy == stream.OnlyAcked && reach > 0 { // it goes on past the entries that it must keep
		reach = int64(s.Len())
	}
	return c.checkGroupWork(s, t.refs.policy, min(reach, pending))
}

// checkRepeats refuses an XREADGROUP that repeats its work too often.
func (r *streamRead) checkRepeats() error {
	if int64(len(r.keys))*int64(len(r.group)+len(r.consumer)) > maxNameBytes {
		return errNameBytes
	}
	if len(r.keys) <= maxMentions {
		return nil
	}
	mentions := map[string]int{}
	for _, key := range r.keys {
		mentions[dense.View(key)]++
		if mentions[dense.View(key)] > maxMentions {
			return errMentions
		}
	}
	return nil
}
