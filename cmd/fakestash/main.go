// Command fakestash runs a local stand-in for Upstash Redis.
//
// It owns the flags, the subcommands and what they print, and uses only the
// public API of packages server and limits.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"
)

// version is set by the release build.
var version string

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve  serveCommand  `cmd:"" help:"Run a server until Ctrl-C." set:"addr=127.0.0.1:6379" set:"http_addr=127.0.0.1:8079"`          //nolint:staticcheck // kong takes a tag more than once
	Run    runCommand    `cmd:"" help:"Run one command against a private server." set:"addr=127.0.0.1:0" set:"http_addr=127.0.0.1:0"` //nolint:staticcheck // likewise
	Replay replayCommand `cmd:"" help:"Rerun the experiments of Upstash's article on big keys."`
	Report reportCommand `cmd:"" help:"Print the findings and cost of a running server, or the findings about a file of data."`

	Private privateCommand `cmd:"" hidden:"" help:"Run a server for a test kit." set:"addr=127.0.0.1:0" set:"http_addr=127.0.0.1:0"` //nolint:staticcheck // likewise
}

// exitStatus ends the program with that status, when there is nothing left to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	parser := newParser(new(commandLine))
	ctx, err := parser.Parse(withFlagsForWords(os.Args[1:]))
	if err != nil {
		parser.Errorf("%v", err)
		os.Exit(2)
	}
	err = ctx.Run()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	parser.FatalIfErrorf(err)
}

// withFlagsForWords lets "help", "help serve" and "version" stand for the flags, and nothing at all for help.
func withFlagsForWords(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		return slices.Concat([]string{"--" + args[0]}, args[1:])
	}
	return args
}

func newParser(cli *commandLine) *kong.Kong {
	return kong.Must(cli,
		kong.Name("fakestash"),
		kong.Description("A local Redis server that behaves like Upstash Redis, limits and stalls included."),
		kong.Vars{"version": "fakestash " + buildVersion()},
		kong.Resolvers(kong.ResolverFunc(fromEnvironment)),
	)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// notef tells the user something on standard error, which leaves standard output to scripts.
func notef(format string, args ...any) { fmt.Fprintf(os.Stderr, "fakestash: "+format+"\n", args...) }
