package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/fakestash/fakestash/server"
)

const (
	defaultHTTPPort = "8079"
	maxReportSize   = 16 << 20
)

type reportCommand struct {
	File     string      `arg:"" optional:"" help:"An RDB file or a text file of commands, to judge with no server."`
	Plan     planValue   `default:"payg" help:"The plan to judge FILE by."`
	Limit    limitsValue `placeholder:"NAME=VALUE" help:"Change one limit of that plan. Can be repeated."`
	HTTPAddr address     `name:"http-addr" aliases:"url" port:"8079" placeholder:"ADDRESS" help:"The server's HTTP address or URL."`
	Token    tokenValue  `placeholder:"TOKEN" help:"The server's token."`
	JSON     bool        `help:"Print the report as JSON."`
	Since    string      `enum:"start,reset," default:"" placeholder:"start|reset" help:"Report from the server's start, or from its latest reset. The default is reset, and start with --strict."`
	verdictFlags
}

func (*reportCommand) Help() string {
	return "Without FILE or flags, it finds the server by FAKESTASH_HTTP_ADDR, then UPSTASH_REDIS_REST_URL, then the defaults of serve. " +
		"It asks another machine only if both flags are given."
}

func (c *reportCommand) Run() error {
	source := c.fetch
	if c.File != "" {
		source = c.readFile
	}
	report, err := source()
	if err != nil {
		return err
	}
	if err := c.print(report); err != nil {
		return err
	}
	return c.judge(report)
}

func (c *reportCommand) print(report server.Report) error {
	if !c.JSON {
		_, err := fmt.Println(report)
		return err
	}
	text, err := reportJSON(report)
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

func (c *reportCommand) readFile() (server.Report, error) {
	if c.HTTPAddr != (address{}) {
		return server.Report{}, errors.New("a file is judged with no server: give either FILE or --http-addr")
	}
	plan, err := c.Plan.with(c.Limit.pairs)
	if err != nil {
		return server.Report{}, err
	}
	return server.ReportFile(kong.ExpandPath(c.File), plan, c.Allow.rules...)
}

// fetch asks a running server.
func (c *reportCommand) fetch() (server.Report, error) {
	addr, token, err := c.locate()
	if err != nil {
		return server.Report{}, err
	}
	since := "reset"
	if c.Strict {
		since = "start" // tests that reset the server must not hide their findings
	}
	query, err := json.Marshal(map[string]any{"since": cmp.Or(c.Since, since), "allow": c.Allow.rules})
	if err != nil {
		return server.Report{}, err
	}
	return fetchReport(addr, token, query)
}

// locate decides which server to ask, and with which token. The environment
// often holds a production database, so nothing found there leaves this machine.
func (c *reportCommand) locate() (addr address, token string, err error) {
	addr = c.HTTPAddr.dialable()
	if addr != (address{}) && !addr.isLoopback() {
		if c.Token == "" {
			return addr, "", fmt.Errorf("%s is not this machine: give its token with --token", addr)
		}
		return addr, string(c.Token), nil
	}
	if addr == (address{}) {
		addr = localAddressIn(variableFor("http-addr"), restURL)
	}
	var paired string
	if upstash, err := parseAddress(os.Getenv(restURL), defaultHTTPPort); err == nil && upstash.dialable() == addr {
		paired = os.Getenv(restToken)
	}
	token = strings.TrimSpace(cmp.Or(string(c.Token), paired, os.Getenv(variableFor("token"))))
	if token != "" {
		return addr, token, nil
	}
	path, err := keptPath(tokenFile)
	kept, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		return addr, "", errors.New("found no token: start a server with `fakestash serve`, or give its token with --token")
	}
	return addr, strings.TrimSpace(string(kept)), nil
}

// localAddressIn returns the first address on this machine that the variables hold, or else that of serve.
func localAddressIn(variables ...string) address {
	for _, name := range variables {
		text := strings.TrimSpace(os.Getenv(name))
		if addr, err := parseAddress(text, defaultHTTPPort); err == nil && addr.dialable().isLoopback() {
			return addr.dialable()
		} else if text != "" {
			notef("ignoring %s, which is not an address on this machine", name)
		}
	}
	return address{loopback, defaultHTTPPort}
}

func fetchReport(addr address, token string, query []byte) (report server.Report, err error) {
	target := url.URL{Scheme: "http", Host: addr.String(), Path: "/_fakestash/report"}
	request, err := http.NewRequest(http.MethodPost, target.String(), bytes.NewReader(query))
	if err != nil {
		return report, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	client := http.Client{ // with no proxy and no redirects, the token goes to addr alone
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       30 * time.Second,
	}
	response, err := client.Do(request)
	if err != nil {
		return report, fmt.Errorf("no answer from %s (%w): start a server with `fakestash serve`, or give its HTTP address with --http-addr", addr, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return report, fmt.Errorf("the server at %s refused the token: give its full token, not the read-only one, with --token", addr)
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxReportSize)).Decode(&report)
	if err != nil || response.StatusCode != http.StatusOK || report.Findings == nil {
		return report, fmt.Errorf("%s answered with status %d and no report: give a fakestash server's HTTP address with --http-addr", addr, response.StatusCode)
	}
	return report, nil
}
