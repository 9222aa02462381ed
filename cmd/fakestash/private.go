package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/fakestash/fakestash/cmd/internal/console"
)

// privateCommand is the server of a test kit. It has the ports, tokens and variables of run.
type privateCommand struct {
	serverFlags
}

func (*privateCommand) Help() string {
	return "Prints one line of JSON, with the variables that run would set, and stops when its standard input ends."
}

// greeting is all that a kit needs to know of its server.
type greeting struct {
	environment
	URL     string `json:"url"`
	Token   string `json:"token"`
	Console string `json:"console"`
	Note    string `json:"note,omitempty"` // for the kit to print
}

func (c *privateCommand) Run() error {
	// Ctrl-C reaches the whole process group, and the tests' teardown still needs the server.
	// SIGPIPE would end it before it has removed its temporary folder.
	signal.Ignore(os.Interrupt, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), append(hangUp(), syscall.SIGTERM)...)
	defer stop()
	s, err := c.start()
	if err != nil {
		return err
	}
	go limitMemory(ctx, s.Server)
	go func() {
		// The system closes the parent's end of the pipe however the parent dies.
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	if err = c.greet(s); err == nil {
		<-ctx.Done()
	}
	return errors.Join(err, s.Close())
}

func (c *privateCommand) greet(s running) error {
	env, err := environmentFor(s.Server)
	if err != nil {
		return err
	}
	g := greeting{environment: env, URL: s.RESTURL(), Token: s.Token(), Console: console.Link(s.Server)}
	if c.TLS {
		g.Set[certificateVariable] = s.certificate
	}
	// Every test file would repeat the standard names, which surprise no one.
	if names := slices.DeleteFunc(env.redirected, func(name string) bool { return standard[name] != "" }); len(names) > 0 {
		g.Note = "fakestash: " + redirectNote(names)
	}
	return json.NewEncoder(os.Stdout).Encode(g)
}
