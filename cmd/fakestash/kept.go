package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const tokenFile = "token"

// keptPath returns the path of a file that lasts from one start to the next.
func keptPath(name string) (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "fakestash", name), err
}

// keep returns a kept file's content, and first writes a new one, for the owner
// alone, if it is missing or not usable. Processes that start at once all get the same.
func keep(name string, usable func([]byte) bool, create func() ([]byte, error)) (content []byte, path string, err error) {
	path, err = keptPath(name)
	if err != nil {
		return nil, "", err
	}
	needsWriting := func(content []byte, readErr error) bool {
		return errors.Is(readErr, os.ErrNotExist) || readErr == nil && !usable(content)
	}
	content, err = os.ReadFile(path) // before locking, so that a read-only folder will do
	if !needsWriting(content, err) {
		return content, path, err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, "", err
	}
	defer lock.Close()
	content, err = os.ReadFile(path) // another process may have written it meanwhile
	if !needsWriting(content, err) {
		return content, path, err
	}
	content, err = create()
	if err != nil {
		return nil, "", err
	}
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return nil, "", err
	}
	return content, path, os.Rename(path+".new", path)
}

// keptToken returns the token of `serve`, which stays the same so that a .env file stays valid.
func keptToken() (token tokenValue, path string, err error) {
	content, path, err := keep(tokenFile,
		func(content []byte) bool { return token.UnmarshalText(content) == nil && token != "" },
		func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	if err != nil {
		return "", "", fmt.Errorf("cannot keep a token (%w): give one with --token", err)
	}
	err = token.UnmarshalText(content)
	return token, path, err
}
