package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/fakestash/fakestash/cmd/internal/console"
	"github.com/fakestash/fakestash/server"
)

type runCommand struct {
	serverFlags
	verdictFlags

	Report  reportFile `group:"The verdict" placeholder:"FILE" help:"Also write the report to this file, as JSON."`
	Command []string   `arg:"" passthrough:"partial" help:"The command and its arguments."`
}

func (*runCommand) Help() string {
	return "The command gets REDIS_URL and the UPSTASH_REDIS_REST_* and KV_* variables in place of any inherited ones. " +
		"Any other variable that holds an Upstash Redis address, inherited or in a .env file, is redirected too. " +
		"Its exit status becomes ours.\n\nFAKESTASH_* variables apply as for serve, except those for addresses, tokens and the data directory."
}

func (c *runCommand) Validate() error {
	if len(c.Command) > 0 && c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if len(c.Command) == 0 {
		return errors.New("give a command, as in: fakestash run -- npm test")
	}
	return nil
}

func (c *runCommand) Run() error {
	// A path that cannot be written fails before the tests run, and no earlier run's report is left.
	if err := c.Report.write(nil); err != nil {
		return err
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, relayedSignals()...)
	starting, started := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	s, err := c.start(starting)
	started()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go limitMemory(ctx, s.Server)
	status, err := c.runAgainst(s, signals)
	err = errors.Join(err, s.Close())
	if err != nil {
		notef("error: %v", err)
		status = max(status, 1)
	}
	return status
}

func (c *runCommand) runAgainst(s running, signals <-chan os.Signal) (exitStatus, error) {
	changes, err := environmentFor(s)
	if err != nil {
		return 0, err
	}
	defer changes.close()
	if len(changes.redirected) > 0 {
		notef("%s", redirectNote(changes.redirected))
	}
	notef("console at %s", console.Link(s.Server))
	// Kong replaces bytes that are not UTF-8, so the arguments come from the source.
	status, started := runChild(os.Args[len(os.Args)-len(c.Command):], changes.over(os.Environ()), signals)
	if !started {
		return status, nil
	}
	return status, c.conclude(s.Server, status)
}

// conclude prints the report of the whole run, and judges it unless the command has failed by itself.
func (c *runCommand) conclude(s *server.Server, status exitStatus) error {
	report, err := s.ReportSince(server.SinceStart, c.Allow.rules...)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "\n%s\n", report)
	if err := c.Report.save(report); err != nil {
		return err
	}
	verdict := c.verdictFlags
	verdict.Strict = c.Strict && status == 0
	return verdict.judgeRun(report)
}
