package cases

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// record rewrites the replies that are missing or that Redis does not give. It
// leaves alone the marked cases, and reports a pattern that does not match.
func (f *file) record(fresh func(*testCase) target) error {
	edits := map[int][]string{} // what takes the place of each line
	var errs []error
	for _, c := range f.cases {
		if !c.likeRedis() {
			continue
		}
		replies := map[*step][]wire.Value{}
		keep := func(s *step, got wire.Value) error {
			replies[s] = append(replies[s], s.rule.Sorted(got))
			return nil
		}
		if err := errors.Join(c.play(fresh(c), 2, keep), c.play(fresh(c), 3, keep)); err != nil {
			errs = append(errs, err)
			continue
		}
		for s, got := range replies {
			err := errors.Join(s.check(2, got[0]), s.check(3, got[1]))
			if err == nil {
				continue
			}
			if isPattern(s.reply) || isPattern(s.reply3) {
				errs = append(errs, fmt.Errorf("%v\na pattern is never rewritten\n%w", s, err))
				continue
			}
			edits[s.line] = append([]string{f.lines[s.line-1]}, s.write(got[0], got[1])...)
			for _, number := range s.replyLines {
				edits[number] = nil
			}
		}
	}
	var lines []string
	for i, line := range f.lines {
		edit, edited := edits[i+1]
		if !edited {
			edit = []string{line}
		}
		lines = append(lines, edit...)
	}
	return errors.Join(append(errs, os.WriteFile(f.path, []byte(strings.Join(lines, "\n")), 0o644))...)
}

func isPattern(v *wire.Value) bool { return v != nil && v.IsPattern() }

// write returns the lines for a step's replies: one, if it can stand for both.
func (s *step) write(resp2, resp3 wire.Value) []string {
	if s.resp2 {
		return []string{resp2.String()}
	}
	if both := withNils(resp3, resp2); s.rule.Agree(both.In(2), resp2) {
		return []string{both.String()}
	}
	return []string{resp2.String(), "resp3 " + resp3.String()}
}

// withNils returns resp3 with each null as resp2 has it, since RESP2 has two.
func withNils(resp3, resp2 wire.Value) wire.Value {
	if resp3.Kind == wire.Null && resp2.In(3).Kind == wire.Null {
		return resp2
	}
	resp3.Items = slices.Clone(resp3.Items)
	for i := range min(len(resp3.Items), len(resp2.Items)) {
		resp3.Items[i] = withNils(resp3.Items[i], resp2.Items[i])
	}
	return resp3
}
