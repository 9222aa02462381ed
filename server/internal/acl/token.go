package acl

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
)

// A token holds a user's name and password, after a checksum that tells it from a plain password.
// The server keeps no secret key or record for it, so it still works after a restart. It grants
// nothing until ACL SETUSER gives the user that password.
const checksumSize = 8

var tokenEncoding = base64.RawURLEncoding.Strict()

func encodeToken(user, password string) string {
	body := user + " " + password
	return tokenEncoding.EncodeToString([]byte(hash(body)[:checksumSize] + body))
}

func decodeToken(token string) (user, password string, ok bool) {
	raw, err := tokenEncoding.DecodeString(token)
	if err != nil || len(raw) < checksumSize {
		return "", "", false
	}
	user, password, _ = strings.Cut(string(raw[checksumSize:]), " ")
	return user, password, equal(token, encodeToken(user, password))
}

// passwordIn returns the password in one of the user's tokens. Any other secret is a password already.
func passwordIn(user, secret string) string {
	if owner, password, ok := decodeToken(secret); ok && owner == user {
		return password
	}
	return secret
}

func hash(password string) string {
	sum := sha256.Sum256([]byte(password))
	return hex.EncodeToString(sum[:])
}

func isHash(s string) bool {
	return len(s) == 2*sha256.Size && strings.Trim(s, "0123456789abcdef") == ""
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// accepts reports whether the user has the password. It compares with all of them in constant
// time, so that timing reveals nothing.
func (r *rules) accepts(password string) (ok bool) {
	sum := hash(password)
	for known := range r.passwords {
		ok = equal(known, sum) || ok
	}
	return ok
}

// NewPassword returns the given number of random bytes, in hex.
func NewPassword(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return hex.EncodeToString(b)
}

// NewToken returns the token that gives a user a password.
func NewToken(user, password string) (string, error) {
	if err := checkName(user); err != nil {
		return "", err
	}
	if entropy(password) < minEntropy {
		return "", errors.New("ERR The password is too weak. Use a longer or more varied one, or leave it out to get a random one")
	}
	return encodeToken(user, password), nil
}

// minEntropy, in bits, is a guess: Upstash documents that it has a minimum, but not which.
const minEntropy = 60

// entropy estimates bits from a password's length and the kinds of character in it.
// A character that repeats the one before adds nothing.
func entropy(password string) float64 {
	var lower, upper, digits, others, length float64
	var previous rune
	for _, c := range password {
		switch {
		case 'a' <= c && c <= 'z':
			lower = 26
		case 'A' <= c && c <= 'Z':
			upper = 26
		case '0' <= c && c <= '9':
			digits = 10
		default:
			others = 33
		}
		if c != previous {
			length++
		}
		previous = c
	}
	return length * math.Log2(max(lower+upper+digits+others, 1))
}

// Authenticate returns the enabled user with the given name, if secret is one of
// its passwords or tokens.
func (us *Users) Authenticate(name, secret string) (*User, error) {
	if u := us.Find(name); u != nil {
		if r := u.rules.Load(); r.enabled && r.accepts(passwordIn(name, secret)) {
			return u, nil
		}
	}
	return nil, ErrWrongPass
}

// ByToken returns the user whom a REST token belongs to.
func (us *Users) ByToken(token string) (*User, bool) {
	switch {
	case token == "":
		return nil, false
	case equal(token, us.token):
		return &us.def, true
	case equal(token, us.readOnlyToken):
		return &us.readOnly, true
	}
	name, _, ok := decodeToken(token)
	if !ok {
		return nil, false
	}
	u, err := us.Authenticate(name, token)
	return u, err == nil
}

// RESTToken returns a user's REST token, given one of its passwords or tokens.
func (us *Users) RESTToken(name, secret string) (string, error) {
	password := passwordIn(name, secret)
	if u := us.Find(name); u == nil || !u.rules.Load().accepts(password) {
		return "", fmt.Errorf(`ERR Wrong password or user "%.128s" does not exist`, name)
	}
	if isBuiltIn(name) {
		return password, nil
	}
	return encodeToken(name, password), nil
}
