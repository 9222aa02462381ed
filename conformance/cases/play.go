package cases

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// target is a server with no keys.
type target struct {
	connect func(protocol int) (*wire.Client, error)
	wait    func(time.Duration)
	// settle, if set, returns once every command sent so far has finished or blocked.
	settle func()
}

// player holds what lasts for one run of one case.
type player struct {
	target
	protocol  int
	clients   map[string]*wire.Client
	variables map[string]string
}

// play runs the case and hands each reply to seen, stopping at the first error.
func (c *testCase) play(t target, protocol int, seen func(*step, wire.Value) error) error {
	p := player{t, protocol, map[string]*wire.Client{}, map[string]string{}}
	defer func() {
		for _, client := range p.clients {
			client.Close()
		}
	}()
	for _, s := range c.steps {
		got, err := p.run(s)
		if err == nil && s.answered() {
			err = seen(s, got)
		}
		if err != nil {
			return fmt.Errorf("RESP%d: %v\n%w", protocol, s, err)
		}
	}
	return nil
}

// check runs the case and reports the first reply that it does not allow.
func (c *testCase) check(t target, protocol int) error {
	return c.play(t, protocol, func(s *step, got wire.Value) error { return s.check(protocol, got) })
}

func (s *step) check(protocol int, got wire.Value) error {
	if s.reply == nil {
		return fmt.Errorf("no reply is written: record one, or write it by hand\n got: %.2000v", got)
	}
	want := s.reply.In(protocol)
	if protocol == 3 && s.reply3 != nil {
		want = s.reply3.In(3)
	}
	if protocol == 3 && s.resp2 || s.rule.Agree(want, got) {
		return nil
	}
	return fmt.Errorf("want: %.2000v\n got: %.2000v", want, got)
}

func (p *player) run(s *step) (got wire.Value, err error) {
	if s.wait > 0 {
		p.wait(s.wait)
		return got, nil
	}
	client := p.clients[s.on]
	if client == nil {
		client, err = p.connect(p.protocol)
		if err != nil {
			return got, err
		}
		p.clients[s.on] = client
	}
	for i := range s.repeat {
		if got.Kind == wire.Error {
			return got, fmt.Errorf("at i=%d: %v", i-1, got)
		}
		p.variables["i"] = strconv.Itoa(i)
		switch args := p.expand(s.args); {
		case len(args) == 0:
			got, err = client.Receive()
		case s.send:
			err = client.Send(args...)
			if p.settle != nil {
				p.settle()
			}
		default:
			got, err = s.rule.Do(client, args)
		}
		if err != nil {
			return got, err
		}
	}
	p.variables[s.save] = got.Text
	return got, nil
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

func (p *player) expand(args []string) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = variable.ReplaceAllStringFunc(arg, func(use string) string {
			if value, ok := p.variables[use[2:len(use)-1]]; ok {
				return value
			}
			return use
		})
	}
	return expanded
}
