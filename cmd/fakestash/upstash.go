package main

import (
	"regexp"
	"strings"
)

var (
	// addressPattern matches a URL or a host, with the groups scheme, password, host, port and path.
	addressPattern = regexp.MustCompile(`(?i)(?:(https?|rediss?|valkeys?)://(?:[^\s:@/"']*:?([^\s@"']*)@)?)?([\w.${}-]*\.(?:upstash\.io|kv\.vercel-storage\.com)[\w.-]*)(:\d+)?([/?#][^\s"',;]*)?`)
	upstashDomain  = regexp.MustCompile(`(?i)\.(upstash\.io|kv\.vercel-storage\.com)\.?$`)
	otherProduct   = regexp.MustCompile(`(?i)(^qstash(-[\w-]+)?|(^|[.-])(vector|search|kafka|workflow))\.upstash\.io`)
	tokenInQuery   = regexp.MustCompile(`_token=[^&]*`)
)

// upstashAddress is a URL or a host of Upstash Redis, found in a variable's value.
type upstashAddress struct{ text, scheme, password, host, port, path string }

func parseUpstashAddress(text string) (a upstashAddress, ok bool) {
	m := addressPattern.FindStringSubmatch(text)
	if m == nil {
		return a, false
	}
	a = upstashAddress{m[0], strings.ToLower(m[1]), m[2], m[3], m[4], m[5]}
	return a, upstashDomain.MatchString(a.host) && (a.isRedisURL() || !otherProduct.MatchString(a.host))
}

func upstashAddresses(value string) []upstashAddress {
	var found []upstashAddress
	for _, text := range addressPattern.FindAllString(value, -1) {
		if a, ok := parseUpstashAddress(text); ok {
			found = append(found, a)
		}
	}
	return found
}

func (a upstashAddress) isRESTURL() bool  { return strings.HasPrefix(a.scheme, "http") }
func (a upstashAddress) isRedisURL() bool { return a.scheme != "" && !a.isRESTURL() }

// template returns the same kind of address on our server.
func (a upstashAddress) template() string {
	switch {
	case a.isRedisURL():
		return ourRedisURL // without the query, whose TLS settings would be refused
	case a.isRESTURL():
		path, _, _ := strings.Cut(a.path, "#")
		return ourRESTURL + tokenInQuery.ReplaceAllString(strings.TrimSuffix(path, "/"), "_token="+ourToken)
	case a.port != "":
		return ourHost + ":" + ourPort
	}
	return ourHost
}

// withOurAddresses replaces every address of Upstash Redis in a value.
func withOurAddresses(value string) string {
	return addressPattern.ReplaceAllStringFunc(value, func(text string) string {
		if a, ok := parseUpstashAddress(text); ok {
			return a.template()
		}
		return text
	})
}
