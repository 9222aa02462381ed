package command

import (
	"cmp"
	"fmt"

	"github.com/fakestash/fakestash/server/internal/acl"
)

// CLIENT ID
func clientID(c *Call) error {
	c.Out.Int(c.Client.ID)
	return nil
}

// CLIENT GETNAME
func clientGetName(c *Call) error {
	name := c.Client.Label().Name
	c.Out.StringOrNull(name, name != "")
	return nil
}

// CLIENT SETNAME name
func clientSetName(c *Call) error {
	label := c.Client.Label()
	label.Name = string(c.Args[2])
	if err := checkLabel("Client names", label.Name); err != nil {
		return err
	}
	c.Client.SetLabel(label)
	return c.ok(nil)
}

// CLIENT SETINFO <LIB-NAME | LIB-VER> value
func clientSetInfo(c *Call) error {
	label := c.Client.Label()
	value := string(c.Args[3])
	switch {
	case is(c.Args[2], "LIB-NAME"):
		label.Library = value
	case is(c.Args[2], "LIB-VER"):
		label.Version = value
	default:
		return fmt.Errorf("ERR Unrecognized option '%s'", clip(c.Args[2]))
	}
	if err := checkLabel(string(c.Args[2]), value); err != nil {
		return err
	}
	c.Client.SetLabel(label)
	return c.ok(nil)
}

// CLIENT INFO
func clientInfo(c *Call) error {
	c.Out.Bulk(c.Client.appendLine(nil, c.Now))
	return nil
}

// CLIENT LIST
func clientList(c *Call) error {
	var lines []byte
	for _, client := range c.Server.Clients() {
		lines = client.appendLine(lines, c.Now)
	}
	c.Out.Bulk(lines)
	return nil
}

// appendLine appends those of Redis's fields that do not describe its own sockets and buffers.
func (c *Client) appendLine(b []byte, now int64) []byte {
	label := c.Label()
	last := "NULL"
	user := acl.DefaultName
	if spec := c.Last.Load(); spec != nil {
		last = spec.ACL.Name
	}
	if u := c.User.Load(); u != nil {
		user = u.Name()
	}
	channels, patterns := c.Subscriber.Counts()
	return fmt.Appendf(b, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=0 sub=%d psub=%d ssub=0 "+
		"multi=%d cmd=%s user=%s redir=-1 resp=%d lib-name=%s lib-ver=%s\n",
		c.ID, c.Addr, c.LocalAddr, label.Name, max(now-c.Since, 0)/1000, max(now-max(c.LastAt.Load(), c.Since), 0)/1000,
		c.flagLetters(), channels, patterns, c.Queued.Load(), last, user, label.protocol(), label.Library, label.Version)
}

func (c *Client) flagLetters() (letters string) {
	if c.Subscriber.Monitoring() {
		letters += "O"
	}
	if c.Subscriber.Count() > 0 {
		letters += "P"
	}
	if c.Queued.Load() >= 0 {
		letters += "x"
	}
	if c.Blocked.Load() {
		letters += "b"
	}
	return cmp.Or(letters, "N")
}
