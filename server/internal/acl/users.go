// Package acl holds the users, their tokens, and what each may do.
package acl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// The users that every database has, and that no command changes.
const (
	DefaultName  = "default"
	ReadOnlyName = "default_ro"
)

// ErrWrongPass is the answer to every failed login, whatever its cause.
var ErrWrongPass = errors.New("WRONGPASS invalid username-password pair or user is disabled")

// Users is a server's users. It is safe for concurrent use.
type Users struct {
	token, readOnlyToken string
	def, readOnly        User
	stopped              atomic.Bool

	mu      sync.RWMutex // guards created, and orders changes to their rules
	created map[string]*User
}

// NewUsers returns the users `default` and `default_ro`, with their tokens.
func NewUsers(token, readOnlyToken string) *Users {
	us := &Users{token: token, readOnlyToken: readOnlyToken}
	us.def.name = DefaultName
	us.def.unrestricted = true
	us.readOnly.name = ReadOnlyName
	us.def.rules.Store(builtIn(token, everything))
	us.readOnly.rules.Store(builtIn(readOnlyToken, readOnlyGrants))
	return us
}

// Stop makes every later check against patterns fail. A closing server calls it, because a command
// with many keys from a user with many patterns could otherwise hold it up.
func (us *Users) Stop() { us.stopped.Store(true) }

// Default returns the user `default`, who may do everything.
func (us *Users) Default() *User { return &us.def }

// Find returns the user with the given name, or nil.
func (us *Users) Find(name string) *User {
	switch name {
	case DefaultName:
		return &us.def
	case ReadOnlyName:
		return &us.readOnly
	}
	us.mu.RLock()
	defer us.mu.RUnlock()
	return us.created[name]
}

// All returns every user: the two built in, then the others by name.
func (us *Users) All() []*User {
	us.mu.RLock()
	defer us.mu.RUnlock()
	all := []*User{&us.def, &us.readOnly}
	for _, name := range sorted(us.created) {
		all = append(all, us.created[name])
	}
	return all
}

// Set creates or changes a user. Either all the rules apply or none does. A rule
// may name only a command for which known is true.
func (us *Users) Set(name string, words []string, known func(command string) bool) error {
	return us.change(name, words, func(r *rules, word string) error { return r.apply(name, word, known) })
}

func (us *Users) change(name string, words []string, apply func(r *rules, word string) error) error {
	if isBuiltIn(name) {
		return fmt.Errorf("ERR The '%s' user cannot be modified", name)
	}
	if err := checkName(name); err != nil {
		return err
	}
	us.mu.Lock()
	defer us.mu.Unlock()
	u := us.created[name]
	next := newRules()
	if u != nil {
		next = u.rules.Load().clone()
	}
	for _, word := range words {
		if err := apply(next, word); err != nil {
			return fmt.Errorf("ERR Error in ACL SETUSER modifier '%.128s': %w", word, err)
		}
	}
	if u == nil {
		if us.created == nil {
			us.created = map[string]*User{}
		}
		u = &User{name: name, stopped: &us.stopped}
		us.created[name] = u
	}
	u.rules.Store(next)
	return nil
}

// Delete removes users, and returns how many there were.
func (us *Users) Delete(names []string) (deleted int, err error) {
	if i := slices.IndexFunc(names, isBuiltIn); i >= 0 {
		return 0, fmt.Errorf("ERR The '%s' user cannot be removed", names[i])
	}
	us.mu.Lock()
	defer us.mu.Unlock()
	for _, name := range names {
		if u := us.created[name]; u != nil {
			u.rules.Store(deletedRules)
			delete(us.created, name)
			deleted++
		}
	}
	return deleted, nil
}

// Reset deletes every user but the two built in.
func (us *Users) Reset() {
	us.mu.Lock()
	defer us.mu.Unlock()
	for _, u := range us.created {
		u.rules.Store(deletedRules)
	}
	us.created = nil
}

// Export returns a line for each created user, as ACL LIST shows it. Passwords
// appear only as hashes.
func (us *Users) Export() (lines []string) {
	for _, u := range us.All() {
		if !isBuiltIn(u.name) {
			lines = append(lines, u.Describe().String())
		}
	}
	return lines
}

// Import replaces the created users with those that Export returned.
func (us *Users) Import(lines []string) error {
	us.Reset()
	for _, line := range lines {
		words := strings.Split(line, " ")
		if len(words) < 2 || words[0] != "user" {
			return fmt.Errorf("not a saved ACL user: %.128q", line)
		}
		if err := us.change(words[1], words[2:], (*rules).restore); err != nil {
			return err
		}
	}
	return nil
}

func isBuiltIn(name string) bool { return name == DefaultName || name == ReadOnlyName }

func checkName(name string) error {
	if hasSpace(name) {
		return errors.New("ERR Usernames can't contain spaces or null characters")
	}
	return nil
}

// hasSpace reports whether s would not stay one word in a line of ACL LIST.
func hasSpace(s string) bool { return strings.ContainsAny(s, " \t\n\v\f\r\x00") }
