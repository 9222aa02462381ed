package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/server/internal/unsupported"
	"github.com/fakestash/fakestash/store/glob"
)

// databaseCommands are the server commands in ACL's @keyspace.
var databaseCommands = []row{
	{"DBSIZE", 1, Reads | Fast, nil, dbsize},
	{"FLUSHALL", -1, Writes | Global | Dangerous, nil, flushDatabase},
	{"FLUSHDB", -1, Writes | Global | Dangerous, nil, flushDatabase},
}

var serverCommands = []row{
	{"COMMAND", -1, Unbilled, nil, emptyCommandTable},
	{"CONFIG GET", -3, Admin | Unbilled | NoScript, nil, configGet},
	{"CONFIG SET", -4, Admin | Unbilled | NoScript, nil, configSet},
	{"INFO", -1, Dangerous | Unbilled, nil, serverInfo},
	{"MONITOR", 1, Admin | NoScript | NoREST | NoMulti, nil, monitor},
	{"TIME", 1, Fast, nil, serverTime},
}

// COMMAND
func emptyCommandTable(c *Call) error {
	c.Out.Array(0)
	return nil
}

// DBSIZE
func dbsize(c *Call) error {
	c.Out.Int(c.Keys.Len(c.Now))
	return nil
}

// FLUSHALL [ASYNC | SYNC], and FLUSHDB
func flushDatabase(c *Call) error {
	if !onlyFlushMode(c.Args[1:]) {
		return errSyntax
	}
	c.Tx.Flush()
	return c.ok(nil)
}

func onlyFlushMode(args [][]byte) bool {
	return len(args) == 0 || len(args) == 1 && (is(args[0], "ASYNC") || is(args[0], "SYNC"))
}

// TIME
func serverTime(c *Call) error {
	now := c.timeOfDay()
	c.Out.Strings([]string{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)})
	return nil
}

// MONITOR
func monitor(c *Call) error {
	return c.ok(c.Hub.Monitor(&c.Client.Subscriber, c.Client.User.Load()))
}

// notifySetting is the only setting that Upstash exposes.
const notifySetting = "notify-keyspace-events"

// CONFIG GET pattern [pattern ...]
func configGet(c *Call) error {
	var settings []string // flat in RESP3 too
	for _, arg := range c.Args[2:] {
		pattern, err := glob.Compile(strings.ToLower(string(arg)))
		if err != nil {
			return err
		}
		if pattern.Match(notifySetting) {
			settings = []string{notifySetting, c.Hub.Events()}
			break
		}
	}
	c.Out.Strings(settings)
	return nil
}

// CONFIG SET parameter value [parameter value ...]
func configSet(c *Call) error {
	if len(c.Args)%2 != 0 {
		return errSyntax
	}
	// As on Upstash, a bad pair does not undo those before it.
	for pair := range slices.Chunk(c.Args[2:], 2) {
		if !strings.EqualFold(string(pair[0]), notifySetting) {
			return &unsupported.Error{
				What:    "CONFIG SET of " + strings.ToLower(clip(pair[0])),
				Instead: "Leave it out. Upstash manages every setting but " + notifySetting + ", and eviction is a switch in its console.",
				Text:    fmt.Sprintf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", clip(pair[0])),
			}
		}
		if err := c.Hub.SetEvents(string(pair[1])); err != nil {
			return fmt.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %w", notifySetting, err)
		}
	}
	return c.ok(nil)
}
