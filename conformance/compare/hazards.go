package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/match"
)

// A spoiled command can hold any value anywhere, so no grammar can rule out the
// commands that would hang a comparison or make it depend on timing. The functions
// in this file recognise such commands, once they have been drawn.

func is(args []string, names ...string) bool { return match.Has(args[:1], names...) }

// nameLength returns how many of the arguments name the command.
func nameLength(args []string) int {
	if len(args) > 1 && is(args, "ACL", "CLIENT", "CONFIG", "FUNCTION", "JSON.DEBUG", "MEMORY", "PUBSUB", "SCRIPT", "XGROUP", "XINFO") {
		return 2
	}
	return 1
}

// within reports whether args[i] is an integer from low to high.
func within(args []string, i int, low, high int64) bool {
	if i >= len(args) {
		return false
	}
	n, err := strconv.ParseInt(strings.TrimPrefix(args[i], "#"), 10, 64)
	return err == nil && low <= n && n <= high
}

// isHuge reports whether Redis would build a huge value or reply.
func isHuge(args []string) bool {
	const large = 100_000
	switch {
	case is(args, "SRANDMEMBER", "HRANDFIELD", "ZRANDMEMBER"):
		return within(args, 2, -math.MaxInt64, -1000)
	case is(args, "SETRANGE"):
		return within(args, 2, large, 1<<29)
	case is(args, "SETBIT"):
		return within(args, 2, large, 1<<32-1)
	case is(args, "BITFIELD"):
		for i := range args {
			if is(args[i:], "SET", "INCRBY") && within(args, i+2, large, 1<<32-1) {
				return true
			}
		}
	}
	return false
}

// expiresSoon reports whether the command sets a time to live that could end during a run.
func expiresSoon(args []string) bool {
	const seconds = 99
	for i := range args {
		if is(args[i:], "EX") && within(args, i+1, 1, seconds) || is(args[i:], "PX") && within(args, i+1, 1, seconds*1000) {
			return true
		}
	}
	return is(args, "EXPIRE", "HEXPIRE", "SETEX") && within(args, 2, 1, seconds) ||
		is(args, "PEXPIRE", "HPEXPIRE", "PSETEX", "RESTORE") && within(args, 2, 1, seconds*1000)
}

// needsTick reports whether the reply depends on the clock having moved since an earlier command.
func needsTick(args []string) bool {
	return is(args, "EXPIRE", "PEXPIRE", "HEXPIRE", "HPEXPIRE") && match.Has(args, "GT", "LT") ||
		is(args, "XCLAIM", "XAUTOCLAIM") && within(args, 4, 1, 2)
}

// mayBlock reports whether the step could wait for data.
func (s step) mayBlock() bool {
	return !slices.ContainsFunc(s.sent, func(args []string) bool { return is(args, "MULTI") }) &&
		slices.ContainsFunc(s.sent, func(args []string) bool {
			return is(args, "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BLMPOP", "BZPOPMIN", "BZPOPMAX", "BZMPOP", "WAIT", "WAITAOF") ||
				is(args, "XREAD", "XREADGROUP") && match.Has(args, "BLOCK")
		})
}
