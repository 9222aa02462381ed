package main

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/fakestash/fakestash/server"
)

type serveCommand struct {
	serverFlags
}

func (*serveCommand) Help() string {
	return "Prints REDIS_URL, UPSTASH_REDIS_REST_URL and _TOKEN, and KV_REST_API_URL and _TOKEN on standard output, ready for a .env file. " +
		"The token is made once and kept.\n\nEvery flag has a variable: FAKESTASH_HTTP_ADDR for --http-addr, and so on."
}

func (c *serveCommand) Run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), append(hangUp(), os.Interrupt, syscall.SIGTERM)...)
	defer stop()
	var tokenPath string
	if c.Token == "" {
		c.Token, tokenPath, err = keptToken()
		if err != nil {
			return err
		}
	}
	if c.ReadOnlyToken == "" {
		c.ReadOnlyToken = readOnlyFor(c.Token)
	}
	s, err := c.start(ctx)
	if err != nil {
		return err
	}
	go limitMemory(ctx, s.Server)
	c.describe(os.Stderr, s, tokenPath)
	_, err = fmt.Print(dotenvOf(s.Server))
	if err == nil {
		<-ctx.Done()
	}
	// Signals stay caught during Close: under npx one Ctrl-C arrives several times.
	return errors.Join(err, s.Close())
}

// dotenvOf returns the lines that serve prints. Scripts rely on the order of the first three.
func dotenvOf(s *server.Server) string {
	env := variablesOf(s)
	var lines strings.Builder
	for _, name := range []string{redisURL, restURL, restToken, kvURL, kvToken} {
		fmt.Fprintf(&lines, "%s=%s\n", name, env[name])
	}
	return lines.String()
}

// hangUp returns SIGHUP, unless nohup has asked that it be ignored.
func hangUp() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return nil
	}
	return []os.Signal{syscall.SIGHUP}
}

// readOnlyFor derives a token that lasts as long as the full one and does not reveal it.
func readOnlyFor(token tokenValue) tokenValue {
	sum := sha256.Sum256([]byte("fakestash read-only " + token))
	return tokenValue(base32.StdEncoding.EncodeToString(sum[:20]))
}
