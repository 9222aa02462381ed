// Package cases runs text files of commands and replies against fakestash, stock
// Redis or an Upstash database. docs/contributing/testing.md describes the files.
package cases

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/match"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
)

type file struct {
	path  string
	lines []string
	cases []*testCase
}

type testCase struct {
	name    string
	upstash string // the source, where Upstash differs from Redis
	own     string // the reason, where fakestash differs from both
	plan    limits.Plan
	steps   []*step
}

type step struct {
	path       string
	line       int   // of the command, from 1
	replyLines []int // likewise

	wait    time.Duration // if set, the step is only a pause
	command string        // as written
	args    []string      // none to receive without sending
	rule    match.Rule
	repeat  int
	on      string // names the connection
	save    string // names the reply's text for later arguments
	send    bool   // the reply is left for a later step
	resp2   bool   // the reply is not checked in RESP3

	reply, reply3 *wire.Value
}

func (f *file) name() string { return strings.TrimSuffix(filepath.Base(f.path), ".txt") }

func (s *step) String() string { return fmt.Sprintf("%s:%d: %s", s.path, s.line, s.command) }

// likeRedis reports whether stock Redis gives the case's replies.
func (c *testCase) likeRedis() bool { return c.upstash == "" && c.own == "" }

// touchesServer reports whether the case may depend on, or leave behind, something other than keys.
func (c *testCase) touchesServer() bool {
	return slices.ContainsFunc(c.steps, func(s *step) bool {
		return len(s.args) > 0 && match.Has(s.args[:1], "ACL", "AUTH", "CONFIG", "FUNCTION", "RESET", "SCRIPT")
	})
}

func load(path string) (*file, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, lines: strings.Split(string(text), "\n")}
	for i, line := range f.lines {
		if err := f.parseLine(strings.TrimSpace(line), i+1); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	for _, c := range f.cases {
		if len(c.steps) == 0 {
			return nil, fmt.Errorf("%s: case %q has no commands", path, c.name)
		}
		if c.likeRedis() && c.plan != limits.PayAsYouGo() {
			return nil, fmt.Errorf("%s: case %q changes the plan, so it needs an `upstash SOURCE` line", path, c.name)
		}
	}
	return f, nil
}

func (f *file) parseLine(line string, number int) (err error) {
	word, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	if line == "" || line[0] == '#' && line != "#t" && line != "#f" {
		return nil
	}
	if word == "==" {
		f.cases = append(f.cases, &testCase{name: rest, plan: limits.PayAsYouGo()})
		return nil
	}
	if len(f.cases) == 0 {
		return errors.New("start a case first, with `== its name`")
	}
	c := f.cases[len(f.cases)-1]
	s := &step{path: f.path, line: number, repeat: 1}
	switch {
	case word == "upstash" && rest != "":
		c.upstash = rest
	case word == "fakestash" && rest != "":
		c.own = rest
	case word == "plan":
		c.plan, err = limits.ParsePlan(rest)
	case word == "limit":
		name, value, _ := strings.Cut(rest, " ")
		err = c.plan.Set(name, value)
	case word == "wait":
		s.wait, err = time.ParseDuration(rest)
		if err != nil || s.wait <= 0 {
			return errors.New("wait needs a time such as 50ms")
		}
		c.steps = append(c.steps, s)
	default:
		marks, command, found := match.CutMarks(line)
		if !found {
			return c.parseReply(line, number)
		}
		c.steps = append(c.steps, s)
		err = s.parse(marks, command)
	}
	return err
}

func (s *step) parse(marks []string, command string) (err error) {
	for _, mark := range marks {
		switch name, value, _ := strings.Cut(mark, "="); name {
		case "repeat":
			s.repeat, _ = strconv.Atoi(value)
			if s.repeat < 1 {
				return errors.New("repeat needs a count, as in repeat=100")
			}
		case "on":
			s.on = value
		case "save":
			s.save = value
		case "send":
			s.send = true
		case "resp2":
			s.resp2 = true
		default:
			if err := s.rule.Set(mark); err != nil {
				return err
			}
		}
	}
	s.command = command
	s.args, err = wire.Split(command)
	return err
}

func (c *testCase) parseReply(line string, number int) error {
	if len(c.steps) == 0 || !c.steps[len(c.steps)-1].answered() {
		return errors.New("a reply without a command; a command starts with `>`")
	}
	s := c.steps[len(c.steps)-1]
	slot := &s.reply
	line, resp3 := strings.CutPrefix(line, "resp3 ")
	if resp3 {
		slot = &s.reply3
	}
	if *slot != nil {
		return errors.New("a second reply to one command; a lone `>` receives another")
	}
	v, err := wire.Parse(line)
	*slot = &v
	s.replyLines = append(s.replyLines, number)
	return err
}

func (s *step) answered() bool { return s.wait == 0 && !s.send }
