package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server/internal/acl"
)

const (
	// ofConnection marks a command that means something only on a connection.
	ofConnection = Unbilled | NoScript | NoREST
	logsIn       = ofConnection | Fast | NoAuth | Secret
	logsOut      = ofConnection | Fast | NoAuth | Unqueued | Subscribed
)

var connectionCommands = []row{
	{"AUTH", -2, logsIn, nil, auth},
	{"CLIENT GETNAME", 2, ofConnection, nil, clientGetName},
	{"CLIENT ID", 2, ofConnection, nil, clientID},
	{"CLIENT INFO", 2, ofConnection, nil, clientInfo},
	{"CLIENT LIST", -2, ofConnection | Admin, nil, clientList},
	{"CLIENT SETINFO", 4, ofConnection, nil, clientSetInfo},
	{"CLIENT SETNAME", 3, ofConnection, nil, clientSetName},
	{"ECHO", 2, Fast, nil, echo},
	{"HELLO", -1, logsIn, nil, hello},
	{"PING", -1, Fast | Unbilled | Subscribed, nil, ping},
	{"QUIT", -1, logsOut, nil, quit},
	{"RESET", 1, logsOut, nil, resetConnection},
	{"SELECT", 2, Fast | Unbilled, nil, selectDatabase},
}

// PING [message]
func ping(c *Call) error {
	switch {
	case len(c.Args) > 2:
		return c.Spec.errArity()
	case c.Client.Subscriber.Count() > 0 && !c.Client.Label().RESP3:
		c.Out.Strings([]string{"pong", string(slices.Concat(c.Args[1:]...))})
	case len(c.Args) == 2:
		c.Out.Bulk(c.Args[1])
	default:
		c.Out.Status("PONG")
	}
	return nil
}

// ECHO message
func echo(c *Call) error {
	c.Out.Bulk(c.Args[1])
	return nil
}

// SELECT 0
func selectDatabase(c *Call) error {
	_, err := parseInt(c.Args[1])
	return c.ok(err)
}

// QUIT
func quit(c *Call) error {
	c.Hub.Leave(&c.Client.Subscriber)
	c.Client.Quitting = true
	return c.ok(nil)
}

// RESET
func resetConnection(c *Call) error {
	c.Session.Reset()
	c.Hub.Leave(&c.Client.Subscriber)
	label := c.Client.Label()
	label.Name = ""
	label.RESP3 = false
	c.Out.RESP3 = false
	c.Client.SetLabel(label)
	c.Out.Status("RESET")
	return nil
}

// AUTH [username] password
func auth(c *Call) error {
	switch len(c.Args) {
	case 2:
		return c.ok(c.logIn(acl.DefaultName, c.Args[1]))
	case 3:
		return c.ok(c.logIn(string(c.Args[1]), c.Args[2]))
	}
	return errSyntax
}

func (c *Call) logIn(name string, password []byte) error {
	user, err := c.authenticate(name, string(password))
	if err == nil {
		c.Client.User.Store(user)
	}
	return err
}

// HELLO [protover [AUTH username password] [SETNAME clientname]]
func hello(c *Call) error {
	label := c.Client.Label()
	login, err := parseHello(c.parse(1), &label)
	if err == nil && login != nil {
		err = c.logIn(string(login[0]), login[1])
	}
	if err != nil {
		return err
	}
	if c.Client.User.Load() == nil {
		return errors.New("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and " +
			"select the RESP protocol version at the same time")
	}
	c.Client.SetLabel(label)
	c.Out.RESP3 = label.RESP3
	c.greet(label)
	return nil
}

// parseHello changes the label as asked, and returns the username and password, if any.
func parseHello(p parser, label *Label) (login [][]byte, err error) {
	if p.more() {
		version, err := parseInt(p.next())
		if err != nil {
			return nil, errors.New("ERR Protocol version is not an integer or out of range")
		}
		if version != 2 && version != 3 {
			return nil, errors.New("NOPROTO unsupported protocol version")
		}
		label.RESP3 = version == 3
	}
	for p.more() {
		switch {
		case p.option("AUTH", 2):
			login = [][]byte{p.next(), p.next()}
		case p.option("SETNAME", 1):
			label.Name = string(p.next())
			p.fail(checkLabel("Client names", label.Name))
		default:
			p.fail(fmt.Errorf("ERR Syntax error in HELLO option '%s'", clip(p.next())))
		}
	}
	return login, p.err
}

func (c *Call) greet(label Label) {
	words := func(words ...string) {
		for _, word := range words {
			c.Out.String(word)
		}
	}
	c.Out.Map(7)
	words("server", "redis", "version", redisVersion, "proto")
	c.Out.Count(label.protocol())
	words("id")
	c.Out.Int(c.Client.ID)
	words("mode", "standalone", "role", "master", "modules")
	c.Out.Array(0)
}

func (l Label) protocol() int {
	if l.RESP3 {
		return 3
	}
	return 2
}

// checkLabel refuses text that would break a line of CLIENT LIST.
func checkLabel(what, text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' }) {
		return fmt.Errorf("ERR %s cannot contain spaces, newlines or special characters.", what)
	}
	return nil
}
