package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server"
)

// The variables by which clients find a server.
const (
	redisURL  = "REDIS_URL"
	restURL   = "UPSTASH_REDIS_REST_URL"
	restToken = "UPSTASH_REDIS_REST_TOKEN"
)

// variablesOf returns the variables that point clients at the server.
func variablesOf(s *server.Server) map[string]string {
	env := map[string]string{}
	for _, pair := range s.Env() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	env["KV_URL"], env["UPSTASH_REDIS_URL"] = env[redisURL], env[redisURL]
	env["UPSTASH_REDIS_REST_READ_ONLY_TOKEN"] = s.ReadOnlyToken()
	return env
}

// redirect returns the inherited environment with every way to another Redis
// that it knows of replaced by ours, or dropped. Ours are set even where nothing
// was inherited, because dotenv loaders fill in only what is unset.
func redirect(inherited []string, ours map[string]string) []string {
	var env []string
	for _, pair := range inherited {
		name, value, _ := strings.Cut(pair, "=")
		upper := strings.ToUpper(name)
		switch replacement, ok := withoutPrefix(upper, ours); {
		case ok:
			env = append(env, name+"="+replacement)
		case strings.Contains(upper, "UPSTASH_REDIS_"), strings.Contains(upper, "KV_REST_API_"),
			slices.ContainsFunc(privateFlags, func(flag string) bool { return variableFor(flag) == upper }):
		default:
			if strings.Contains(strings.ToLower(value), ".upstash.io") {
				notef("%q still points at Upstash, since it is not a variable that run replaces", name)
			}
			env = append(env, pair)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		env = append(env, name+"="+ours[name])
	}
	return env
}

// withoutPrefix looks a name up, also without prefixes such as Vercel's STORAGE_ or NEXT_PUBLIC_.
func withoutPrefix(name string, values map[string]string) (string, bool) {
	for more := true; more; _, name, more = strings.Cut(name, "_") {
		if value, ok := values[name]; ok {
			return value, true
		}
	}
	return "", false
}
