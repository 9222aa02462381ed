package command

import (
	"errors"
	"fmt"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/unsupported"
)

const (
	administersUsers = Admin | NoScript
	changesUsers     = administersUsers | Durable | Global
)

var aclCommands = []row{
	{"ACL CAT", -2, NoScript, nil, aclCat},
	{"ACL DELUSER", -3, changesUsers, nil, aclDelUser},
	{"ACL GENPASS", -2, NoScript, nil, aclGenPass},
	{"ACL GENTOKEN", -3, administersUsers | Secret, nil, aclGenToken},
	{"ACL GETUSER", 3, administersUsers, nil, aclGetUser},
	{"ACL LIST", 2, administersUsers, nil, aclList},
	{"ACL LOAD", 2, administersUsers, nil, aclSync},
	{"ACL LOG", -2, administersUsers, nil, aclLog},
	{"ACL RESTTOKEN", 4, administersUsers | Secret, nil, aclRESTToken},
	{"ACL SAVE", 2, administersUsers, nil, aclSync},
	{"ACL SETUSER", -3, changesUsers | Secret, nil, aclSetUser},
	{"ACL USERS", 2, administersUsers, nil, aclUsers},
	{"ACL WHOAMI", 2, NoScript, nil, aclWhoAmI},
}

// ACL SETUSER username [rule ...]
func aclSetUser(c *Call) error {
	name := string(c.Args[2])
	if c.Plan.NoACL && c.Users.Find(name) == nil {
		return &unsupported.Error{
			What: "ACL users on this plan", Instead: "Use the read-only token, or choose a paid plan.",
			Text: fmt.Sprintf("ERR ACL users need a paid plan, and this database is on the '%s' plan", c.Plan.Name),
		}
	}
	known := func(command string) bool { return byName.find([]byte(command)) != nil }
	if err := c.Users.Set(name, c.wordsFrom(3), known); err != nil {
		return err
	}
	c.Hub.DropForbidden()
	return c.ok(nil)
}

// ACL DELUSER username [username ...]
func aclDelUser(c *Call) error {
	deleted, err := c.Users.Delete(c.wordsFrom(2))
	if err != nil {
		return err
	}
	c.Hub.DropForbidden()
	c.Out.Count(deleted)
	return nil
}

// ACL GETUSER username
func aclGetUser(c *Call) error {
	user := c.Users.Find(string(c.Args[2]))
	if user == nil {
		c.Out.NullArray()
		return nil
	}
	d := user.Describe()
	c.Out.Map(5)
	c.Out.String("flags")
	c.Out.Set(1)
	c.Out.String(d.State)
	c.Out.String("passwords")
	c.Out.Strings(d.Passwords)
	c.Out.String("commands")
	c.Out.String(d.Commands)
	c.Out.String("keys")
	c.Out.Strings(d.Keys)
	c.Out.String("channels")
	c.Out.Strings(d.Channels)
	return nil
}

// ACL LIST
func aclList(c *Call) error {
	return c.listUsers(func(u *acl.User) string { return u.Describe().String() })
}

// ACL USERS
func aclUsers(c *Call) error { return c.listUsers((*acl.User).Name) }

func (c *Call) listUsers(show func(*acl.User) string) error {
	users := c.Users.All()
	c.Out.Array(len(users))
	for _, u := range users {
		c.Out.String(show(u))
	}
	return nil
}

// ACL WHOAMI
func aclWhoAmI(c *Call) error {
	c.Out.String(c.Client.User.Load().Name())
	return nil
}

// ACL CAT [category]
func aclCat(c *Call) error {
	if len(c.Args) > 3 {
		return c.errSubcommandSyntax()
	}
	if len(c.Args) == 2 {
		c.Out.Strings(acl.CategoryNames)
		return nil
	}
	category := acl.ParseCategory(clip(c.Args[2]))
	if category == 0 {
		return fmt.Errorf("ERR Unknown category '%s'", clip(c.Args[2]))
	}
	var names []string
	for _, spec := range All() {
		if spec.ACL.Categories&category != 0 {
			names = append(names, spec.ACL.Name)
		}
	}
	c.Out.Strings(names)
	return nil
}

const defaultPasswordBits = 256

// ACL GENPASS [bits]
func aclGenPass(c *Call) error {
	p := c.parse(2)
	bits := int64(defaultPasswordBits)
	if p.more() {
		bits = p.int()
	}
	switch {
	case len(c.Args) > 3:
		return c.errSubcommandSyntax()
	case p.err != nil:
		return p.err
	case bits < 1 || bits > 4096:
		return errors.New("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096")
	}
	c.Out.String(acl.NewPassword(int(bits+7) / 8))
	return nil
}

// ACL GENTOKEN username [password]
func aclGenToken(c *Call) error {
	switch len(c.Args) {
	case 3:
		return c.token(acl.NewToken(string(c.Args[2]), acl.NewPassword(defaultPasswordBits/8)))
	case 4:
		return c.token(acl.NewToken(string(c.Args[2]), string(c.Args[3])))
	}
	return c.Spec.errArity()
}

// ACL RESTTOKEN username password
func aclRESTToken(c *Call) error {
	return c.token(c.Users.RESTToken(string(c.Args[2]), string(c.Args[3])))
}

func (c *Call) token(token string, err error) error {
	if err == nil {
		c.Out.String(token)
	}
	return err
}

// ACL LOG [count | RESET]. Upstash records nothing in it.
func aclLog(c *Call) error {
	p := c.parse(2)
	switch {
	case len(c.Args) > 3:
		return c.errSubcommandSyntax()
	case p.flag("RESET"):
		return c.ok(nil)
	case p.more():
		p.int()
	}
	c.Out.Array(0)
	return p.err
}

// ACL LOAD and ACL SAVE bring Upstash's replicas into step, and we have none.
func aclSync(c *Call) error { return c.ok(nil) }
