package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fakestash/fakestash/server"
)

// verdictFlags are shared by run and report.
type verdictFlags struct {
	Strict bool       `group:"The verdict" help:"Fail if the report has a finding that no --allow accepts."`
	Allow  allowValue `group:"The verdict" placeholder:"KIND[:GLOB]" help:"Accept the findings of a kind, or those whose key, script or command matches the glob. Can be repeated."`
}

// allowValue gathers the rule of every --allow. It splits none, since a key may hold any character.
type allowValue struct{ rules []server.FindingKind }

func (a *allowValue) UnmarshalText(text []byte) error {
	rule := server.FindingKind(text)
	a.rules = append(a.rules, rule)
	return rule.Validate()
}

// judge returns an error if --strict does not allow a report.
func (f *verdictFlags) judge(report server.Report) error {
	if f.Strict && !report.Clean() {
		return errors.New("the report has findings, which --strict does not allow: fix each, or accept it with the --allow under it")
	}
	return nil
}

// judgeRun is judge for a command that should have used the server.
func (f *verdictFlags) judgeRun(report server.Report) error {
	const unreached = "no command reached the server, so nothing was checked: " +
		"make your client read " + redisURL + ", or " + restURL + " and " + restToken
	switch {
	case report.Reached:
	case f.Strict:
		return errors.New(unreached)
	default:
		notef("warning: %s", unreached)
	}
	return f.judge(report)
}

func reportJSON(report server.Report) ([]byte, error) {
	text, err := json.MarshalIndent(report, "", "  ")
	return append(text, '\n'), err
}

// reportFile is where --report writes, or "".
type reportFile string

func (f reportFile) save(report server.Report) error {
	text, err := reportJSON(report)
	if err != nil {
		return err
	}
	return f.write(text)
}

func (f reportFile) write(text []byte) error {
	if f == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(string(f)), 0o777)
	if err == nil {
		err = os.WriteFile(string(f), text, 0o666)
	}
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	return nil
}
