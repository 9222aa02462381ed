package main

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/cmd/internal/console"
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
		if c.Token, tokenPath, err = keptToken(); err != nil {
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
	if _, err = fmt.Print(dotenvOf(s.Server)); err == nil {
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

var latencyNotes = map[server.Latency]string{
	server.LatencyOff:    "off: no delay is modelled",
	server.LatencyStalls: "stalls: reloads from disk are modelled on Upstash's published timings",
	server.LatencyFull:   "full: reloads, round trips and costs by size are modelled on Upstash's published timings",
}

func (c *serveCommand) describe(out io.Writer, s running, tokenPath string) {
	fmt.Fprintf(out, "fakestash %s is ready. Stop it with Ctrl-C.\n", buildVersion())
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer w.Flush()
	row := func(name, text string) { fmt.Fprintf(w, "  %s\t%s\n", name, text) }

	login := "no password needed"
	if c.RequireAuth || !c.Addr.isLoopback() {
		login = "the token is the password"
	}
	row("Redis", s.Addr()+", "+reach(c.Addr)+"; "+login)
	row("REST", s.RESTURL()+", "+reach(c.HTTPAddr))
	row("Console", console.Link(s.Server))
	row("Plan", c.describePlan(s))
	row("Latency", latencyNotes[server.Latency(c.Latency)])
	if server.Locking(c.Locking) == server.LockingGlobal {
		row("Locking", "global: one lock for every command, unlike Upstash")
	}
	if c.Clock == manualClock {
		row("Clock", "manual: it stands still until the control API moves it")
	}
	if c.DataDir == "" {
		row("Data", "in memory and a temporary folder, lost when this process ends; keep it with --data-dir")
	} else {
		row("Data", "kept in "+kong.ExpandPath(c.DataDir)+", from one start to the next")
	}
	if tokenPath != "" {
		row("Token", "kept in "+tokenPath)
	}
	row("Read-only token", s.ReadOnlyToken())
	if c.TLS {
		row("TLS", "self-signed certificate in "+s.certificate)
		row("", "trust that file with redis-cli --tls --cacert FILE, NODE_EXTRA_CA_CERTS=FILE or SSL_CERT_FILE=FILE")
	}
}

func (c *serveCommand) describePlan(s running) string {
	plan := s.Plan()
	parts := []string{plan.Name, "unlimited memory"}
	if plan.Memory > 0 {
		parts[1] = humanize.IBytes(uint64(plan.Memory)) + " of memory"
	}
	for _, pair := range c.Limit.pairs {
		parts = append(parts, pair[0]+"="+pair[1])
	}
	if c.Eviction {
		parts = append(parts, "eviction deletes keys when full")
	}
	return strings.Join(parts, ", ")
}

func reach(a address) string {
	if a.isLoopback() {
		return "for this machine only"
	}
	return "open to the network"
}
