package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// privateFlags say which server is meant. Their variables describe the user's own
// server: `serve` obeys them, `run` ignores them, and `report` weighs them itself.
var privateFlags = []string{"addr", "http-addr", "token", "read-only-token", "data-dir"}

func variableFor(flag string) string {
	return "FAKESTASH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// fromEnvironment gives a flag that was not typed the value of its variable.
// Kong's own env tag would not do: it rejects empty variables, and parses those
// of every subcommand, whichever one runs.
func fromEnvironment(_ *kong.Context, parent *kong.Path, flag *kong.Flag) (any, error) {
	if parent.Command == nil || parent.Command.Name != "serve" && slices.Contains(privateFlags, flag.Name) {
		return nil, nil
	}
	name := variableFor(flag.Name)
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return nil, nil
	}
	// A trial on a scratch value lets the error name the variable.
	trial := &kong.DecodeContext{Value: flag.Value, Scan: kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: value})}
	if err := flag.Mapper.Decode(trial, reflect.New(flag.Target.Type()).Elem()); err != nil {
		return nil, fmt.Errorf("%w (from %s)", err, name)
	}
	return value, nil
}
