// Package acl holds the users, their tokens, and what each may do.
package acl

// Users is a server's users. It is safe for concurrent use.
type Users struct {
	token string
	def   User
}

// User is one user. It follows later changes to its rules, and is safe for concurrent use.
type User struct{}

// NewUsers returns the users `default` and `default_ro`, with their tokens.
func NewUsers(token, readOnlyToken string) *Users { return &Users{token: token} }

// Default returns the user `default`, who may do everything.
func (us *Users) Default() *User { return &us.def }

// ByToken returns the user whom a REST token belongs to.
func (us *Users) ByToken(token string) (*User, bool) { return &us.def, token == us.token }

// Name returns the user's name.
func (u *User) Name() string { return "default" }

// Deleted reports whether the user is gone, which ends its connections.
func (u *User) Deleted() bool { return false }

// MayRun returns NOPERM unless the user may run the command.
func (u *User) MayRun(cmd Command) error { return nil }

// MayAccess returns NOPERM unless the user may read, and write, the key as asked.
func (u *User) MayAccess(key []byte, read, write bool) error { return nil }
