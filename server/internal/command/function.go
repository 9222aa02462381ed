package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/script"
	"github.com/fakestash/fakestash/store/glob"
)

var functionCommands = []row{
	{"FCALL", -3, Scripted | NoScript, counted(2, 1, Edit), runScript},
	{"FCALL_RO", -3, Reads | Scripted | NoScript, counted(2, 1, Read), runScript},
	{"FUNCTION DELETE", 3, Writes | Durable | Global | NoScript, nil, functionDelete},
	{"FUNCTION FLUSH", -2, Writes | Durable | Global | NoScript, nil, functionFlush},
	{"FUNCTION KILL", 2, NoScript, nil, scriptKill},
	{"FUNCTION LIST", -2, NoScript, nil, functionList},
	{"FUNCTION LOAD", -3, Writes | Durable | Global | NoScript, nil, functionLoad},
	{"FUNCTION STATS", 2, NoScript, nil, functionStats},
}

func (c *Call) findFunction(badCount error) (*script.Program, error) {
	p := c.Scripts.Function(c.Args[1])
	switch {
	case p == nil:
		return nil, errors.New("ERR Function not found")
	case errors.Is(badCount, errNotInteger):
		return nil, errors.New("ERR Bad number of keys provided")
	}
	return p, badCount
}

// FUNCTION LOAD [REPLACE] code
func functionLoad(c *Call) error {
	options, code := c.Args[2:len(c.Args)-1], c.Args[len(c.Args)-1]
	for _, option := range options {
		if !is(option, "REPLACE") {
			return fmt.Errorf("ERR Unknown option given: %s", clip(option))
		}
	}
	name, err := c.Scripts.LoadLibrary(c.Server.Context(), string(code), len(options) > 0)
	if err != nil {
		return err
	}
	c.Out.String(name)
	return nil
}

// FUNCTION DELETE library
func functionDelete(c *Call) error {
	if !c.Scripts.DeleteLibrary(string(c.Args[2])) {
		return errors.New("ERR Library not found")
	}
	return c.ok(nil)
}

// FUNCTION FLUSH [ASYNC | SYNC]
func functionFlush(c *Call) error {
	if !onlyFlushMode(c.Args[2:]) {
		return errors.New("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.Scripts.FlushLibraries()
	return c.ok(nil)
}

// FUNCTION LIST [LIBRARYNAME pattern] [WITHCODE]
func functionList(c *Call) error {
	pattern := "*"
	named := false
	withCode := false
	for p := c.parse(2); p.more(); {
		switch {
		case !withCode && p.flag("WITHCODE"):
			withCode = true
		case !named && p.flag("LIBRARYNAME"):
			pattern = strings.ToLower(string(p.next()))
			named = true
			if p.err != nil {
				return errors.New("ERR library name argument was not given")
			}
		default:
			return fmt.Errorf("ERR Unknown argument %s", clip(p.next()))
		}
	}
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return err
	}
	libraries := slices.DeleteFunc(c.Scripts.List(), func(l *script.Library) bool {
		return !compiled.Match(strings.ToLower(l.Name))
	})
	c.Out.Array(len(libraries))
	for _, library := range libraries {
		writeLibrary(c.Out, library, withCode)
	}
	return nil
}

func writeLibrary(out *resp.Reply, library *script.Library, withCode bool) {
	if withCode {
		out.Map(4)
	} else {
		out.Map(3)
	}
	for _, s := range []string{"library_name", library.Name, "engine", "LUA", "functions"} {
		out.String(s)
	}
	out.Array(len(library.Functions))
	for _, f := range library.Functions {
		out.Map(3)
		out.String("name")
		out.String(f.Name)
		out.String("description")
		out.StringOrNull(f.Description, f.Described)
		out.String("flags")
		flags := f.Flags.Names()
		out.Set(len(flags))
		for _, flag := range flags {
			out.Status(flag)
		}
	}
	if withCode {
		out.String("library_code")
		out.String(library.Source)
	}
}

// FUNCTION STATS
func functionStats(c *Call) error {
	libraries := c.Scripts.List()
	functions := 0
	for _, library := range libraries {
		functions += len(library.Functions)
	}
	c.Out.Map(2)
	c.Out.String("running_script")
	c.Out.Null()
	c.Out.String("engines")
	c.Out.Map(1)
	c.Out.String("LUA")
	c.Out.Map(2)
	c.Out.String("libraries_count")
	c.Out.Count(len(libraries))
	c.Out.String("functions_count")
	c.Out.Count(functions)
	return nil
}
