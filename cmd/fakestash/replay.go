package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/fakestash/fakestash/cmd/internal/replay"
)

type replayCommand struct {
	Scenarios []string `arg:"" optional:"" name:"scenario" help:"Scenarios to run. The default is all of them."`
	JSON      bool     `help:"Print the results as JSON."`
}

// Help gives kong the list of scenarios.
func (*replayCommand) Help() string { return "Scenarios:\n\n" + replay.List() }

func (c *replayCommand) Run() error {
	scenarios, err := replay.Select(c.Scenarios...)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	began := time.Now()
	results := replay.Run(ctx, scenarios, replay.Options{Progress: func(scenario, step string) {
		fmt.Fprintf(os.Stderr, "%5.1f s  %s: %s\n", time.Since(began).Seconds(), scenario, step)
	}})
	if ctx.Err() != nil {
		return errors.New("the replay was interrupted")
	}
	fmt.Fprintf(os.Stderr, "%5.1f s  done\n\n", time.Since(began).Seconds())

	write := replay.WriteText
	if c.JSON {
		write = replay.WriteJSON
	}
	if err := write(os.Stdout, results); err != nil {
		return err
	}
	if failed := replay.Failed(results); len(failed) > 0 {
		return fmt.Errorf("did not reproduce: %s", strings.Join(failed, ", "))
	}
	return nil
}
