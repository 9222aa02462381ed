package miniredis

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/command"
)

// dialect implements [command.Dialect].
type dialect struct {
	m *Miniredis
	clock
	commands atomic.Int64

	mu        sync.Mutex // guards the rest
	failure   error      // what SetError has made every command's answer
	passwords map[string]string
}

var (
	errNoAuth     = errors.New("NOAUTH Authentication required.")
	errWrongPass  = errors.New("WRONGPASS invalid username-password pair")
	errNoPassword = errors.New("ERR AUTH <password> called without any password configured for the default user. " +
		"Are you sure your configuration is correct?")
)

// SetError makes msg the answer to every command, as in
// "LOADING Redis is loading the dataset in memory". An empty msg ends that.
func (m *Miniredis) SetError(msg string) {
	d := dialectOf(m)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure = nil
	if msg != "" {
		d.failure = errors.New(msg)
	}
}

// RequireAuth makes clients log in with AUTH pw. An empty pw ends that.
func (m *Miniredis) RequireAuth(pw string) { m.RequireUserAuth(acl.DefaultName, pw) }

// RequireUserAuth makes clients log in, and adds a user who may do everything. An
// empty pw removes the user. Upstash lets no one choose a user's password, so such
// a login shows in the report.
func (m *Miniredis) RequireUserAuth(username, pw string) {
	d := dialectOf(m)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.passwords[username] = pw
	if pw == "" {
		delete(d.passwords, username)
	}
}

func (d *dialect) Admit(c *command.Call) error {
	d.m.Lock()
	defer d.m.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil || c.Spec == nil {
		return d.failure
	}
	d.commands.Add(1)
	// A connection starts as the built-in user, and LogIn never returns that one.
	anonymous := c.Client.User.Load() == c.Users.Default()
	if anonymous && len(d.passwords) > 0 && !c.Spec.Is(command.NoAuth) {
		return errNoAuth
	}
	return nil
}

func (d *dialect) LogIn(c *command.Call, name, password string) (*acl.User, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// The server's own tokens work too, so that its Env does.
	user, err := c.Users.Authenticate(name, password)
	switch {
	case err == nil && name != acl.DefaultName:
		return user, nil
	case err == nil:
	case len(d.passwords) == 0 && name == acl.DefaultName:
		if c.Spec.Name() == "AUTH" { // HELLO lets anyone in
			return nil, errNoPassword
		}
	case password == "" || password != d.passwords[name]:
		return nil, errWrongPass
	case name != acl.DefaultName:
		c.Notes.Tolerated = acl.ErrNotToken
	}
	return acl.Unrestricted(name), nil
}
