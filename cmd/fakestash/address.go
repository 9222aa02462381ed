package main

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

const loopback = "127.0.0.1"

type address struct{ host, port string }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

// Decode reads a flag, whose `port` tag gives the port for a bare host.
func (a *address) Decode(ctx *kong.DecodeContext) error {
	var text string
	err := ctx.Scan.PopValueInto("address", &text)
	if err == nil {
		*a, err = parseAddress(text, ctx.Value.Tag.Get("port"))
	}
	return err
}

// parseAddress reads a port, a host, both, or a URL. A missing host means
// loopback, not every interface as in package net.
func parseAddress(text, defaultPort string) (address, error) {
	s := strings.ToLower(strings.TrimSpace(text))
	if _, rest, ok := strings.Cut(s, "://"); ok {
		s = rest
	}
	if ip, err := netip.ParseAddr(s); err == nil {
		return address{ip.String(), defaultPort}, nil
	}
	if strings.Trim(s, "-0123456789") == "" {
		s = ":" + s
	}
	u, err := url.Parse("//" + s)
	if err != nil || s == ":" || s[0] != '[' && strings.Contains(u.Hostname(), ":") || strings.Trim(u.Path, "/") != "" {
		return address{}, fmt.Errorf("%q is not an address such as %s or %s:%[2]s", text, defaultPort, loopback)
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16)
	if err != nil {
		return address{}, fmt.Errorf("port %s is not between 0 and 65535", u.Port())
	}
	return address{cmp.Or(u.Hostname(), loopback), strconv.FormatUint(port, 10)}, nil
}

func (a address) isLoopback() bool { return a.host == "localhost" || net.ParseIP(a.host).IsLoopback() }

func (a address) isWildcard() bool { return net.ParseIP(a.host).IsUnspecified() }

// dialable turns an address to listen on into one to connect to.
func (a address) dialable() address {
	if a.isWildcard() {
		a.host = loopback
	}
	return a
}
