package compare

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// step is what one line gave. Shrinking keeps or drops it whole.
type step struct {
	*line
	sent  [][]string
	pause time.Duration // how far a manual clock moves before each command
}

// source draws steps.
type source struct {
	grammar
	junk     expr
	protocol int
	forRedis bool
}

// usable returns the lines that suit the comparison, each as often as its weight.
func (s source) usable() (lines []*line) {
	for _, l := range s.lines {
		if !s.forRedis || !l.local && (!l.resp2 || s.protocol == 2) {
			lines = append(lines, slices.Repeat([]*line{l}, l.weight)...)
		}
	}
	return lines
}

// draw returns up to n steps, the same ones for the same seed.
func (s source) draw(seed uint64, n int) (steps []step) {
	r := rand.New(rand.NewPCG(seed, uint64(s.protocol)))
	lines := s.usable()
	for range n {
		next := step{line: lines[r.IntN(len(lines))], pause: time.Millisecond}
		for _, command := range next.commands {
			next.sent = append(next.sent, command(r))
		}
		if slices.ContainsFunc(next.sent, func(args []string) bool { return len(args) == 0 }) {
			continue
		}
		if r.IntN(50) == 0 {
			next.pause = time.Minute
		}
		if !next.intact && r.IntN(8) == 0 {
			i := r.IntN(len(next.sent))
			next.sent[i] = s.spoil(r, next.sent[i])
		}
		if !slices.ContainsFunc(next.sent, s.unfit) {
			steps = append(steps, next)
		}
	}
	return steps
}

func (s source) unfit(args []string) bool {
	return isHuge(args) || s.forRedis && (expiresSoon(args) || matchesAny(s.skip, wire.Format(args)))
}

func matchesAny(list []*regexp.Regexp, text string) bool {
	return slices.ContainsFunc(list, func(re *regexp.Regexp) bool { return re.MatchString(text) })
}

// spoil makes one mistake in a command, or lowers its case. It spares the name,
// since Upstash has its own error for an unknown one.
func (s source) spoil(r *rand.Rand, args []string) []string {
	start := nameLength(args)
	if match.Has(args[:1], "MULTI", "EXEC", "DISCARD") {
		return args // A step must not leave a transaction open.
	}
	if len(args) == start {
		return append(args, s.junk(r)...)
	}
	i, j := start+r.IntN(len(args)-start), start+r.IntN(len(args)-start)
	switch r.IntN(7) {
	case 0:
		return slices.Delete(args, i, i+1)
	case 1:
		return args[:i]
	case 2:
		args[i], args[j] = args[j], args[i]
	case 3:
		return slices.Replace(args, i, i+1, s.junk(r)...)
	case 4:
		return slices.Insert(args, i+1, s.junk(r)...)
	case 5:
		return slices.Insert(args, i+1, args[j])
	default:
		for k, arg := range args {
			args[k] = strings.ToLower(arg)
		}
	}
	return args
}
