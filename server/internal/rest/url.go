package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/fakestash/fakestash/server/internal/command"
)

const tokenParameter = "_token"

// Token returns a request's token. The query wins over the header.
func Token(r *http.Request) string {
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if name, value, _ := strings.Cut(pair, "="); name == tokenParameter && value != "" {
			value, _ = url.PathUnescape(value) // keeps a "+"; a bad escape is no token
			return value
		}
	}
	value := r.Header.Get("Authorization")
	if scheme, rest, ok := strings.Cut(value, " "); ok && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(rest)
	}
	return value
}

// path is a URL's path, in which each slash separates two arguments.
type path struct {
	text    string
	escaped bool
}

// commandPath avoids [url.URL.EscapedPath], which turns %2F into a slash if the
// client left another character, such as a brace, unescaped.
func commandPath(u *url.URL) path {
	if u.RawPath != "" {
		return path{strings.TrimLeft(u.RawPath, "/"), true}
	}
	return path{strings.TrimLeft(u.Path, "/"), false}
}

// addTo adds the segments as arguments, and reports whether a slash follows the last.
func (p path) addTo(b *batch) (trailingSlash bool) {
	text, trailingSlash := strings.CutSuffix(p.text, "/")
	for segment := range strings.SplitSeq(text, "/") {
		if p.escaped {
			segment, _ = url.PathUnescape(segment) // net/http has refused bad escapes
		}
		b.add(segment)
	}
	return trailingSlash
}

// readPathCommand reads the command that is the path, then the body, then the query.
func (x *exchange) readPathCommand(p path) error {
	b := &x.batch
	trailingSlash := p.addTo(b)
	hasBody, err := x.body.readRaw(b)
	if err != nil {
		return err
	}
	if trailingSlash && !hasBody && lacksArgument(b) {
		b.add("") // as in /set/key/
	}
	if err := addQuery(b, x.request.URL.RawQuery); err != nil {
		return err
	}
	return b.endCommand()
}

// lacksArgument reports whether the command so far is whole only with one more argument.
func lacksArgument(b *batch) bool {
	if b.oversize() {
		return false
	}
	args := b.split(nil, b.text)
	_, without := command.Lookup(args)
	_, with := command.Lookup(append(args, nil))
	return without != nil && with == nil
}

// addQuery adds names and values in their order, which [url.ParseQuery] loses.
func addQuery(b *batch, query string) error {
	for pair := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(pair, "="); pair == "" || name == tokenParameter {
			continue
		}
		for _, word := range strings.SplitN(pair, "=", 2) {
			word, err := url.QueryUnescape(word)
			if err != nil {
				return fmt.Errorf("ERR failed to parse the query: %w. Write a percent sign as %%25", err)
			}
			b.add(word)
		}
	}
	return nil
}
