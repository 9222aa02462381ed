package main

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server"
)

// The variables by which clients find a server.
const (
	redisURL  = "REDIS_URL"
	restURL   = "UPSTASH_REDIS_REST_URL"
	restToken = "UPSTASH_REDIS_REST_TOKEN"
	kvURL     = "KV_REST_API_URL"
	kvToken   = "KV_REST_API_TOKEN"
)

// redirectsVariable passes the templates on to a server that starts under another, as that of
// a pytest worker does. It finds no Upstash address left, but must redirect the same variables.
const redirectsVariable = "FAKESTASH_REDIRECTS"

// variablesOf returns the variables that point clients at the server.
func variablesOf(s *server.Server) map[string]string {
	env := map[string]string{}
	for _, v := range settingsOf(s.Env()) {
		env[v.name] = v.value
	}
	return env
}

func settingsOf(environ []string) []setting {
	settings := make([]setting, len(environ))
	for i, pair := range environ {
		settings[i].name, settings[i].value, _ = strings.Cut(pair, "=")
	}
	return settings
}

// environment is what must change in ours, for a command to reach our server and no other.
type environment struct {
	Set   map[string]string `json:"env"`
	Unset []string          `json:"unset"`

	redirected []string // the names that the user had set, in the environment or in a file
	bundles    string   // the temporary folder of the certificates to trust, under --tls
}

func environmentFor(s running) (environment, error) {
	e := environment{Set: map[string]string{}, Unset: []string{}}
	dir, err := os.Getwd()
	if err != nil {
		return e, err
	}
	inFiles, err := dotenvSettings(dir)
	if err != nil {
		return e, err
	}
	inherited := slices.DeleteFunc(settingsOf(os.Environ()), func(v setting) bool { return v.name == redirectsVariable })
	templates := redirects(slices.Concat(inherited, inFiles))
	var handedDown map[string]string
	_ = json.Unmarshal([]byte(os.Getenv(redirectsVariable)), &handedDown) // it is unset unless another server is above this one
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if handedDown[name] == "" {
			e.redirected = append(e.redirected, name)
		}
	}
	all := maps.Clone(standard)
	maps.Copy(all, templates)
	maps.Copy(all, handedDown)
	if len(templates) > 0 {
		encoded, _ := json.Marshal(all) // a map of strings always encodes
		e.Set[redirectsVariable] = string(encoded)
	}
	parts, err := partsOf(s.Server)
	if err != nil {
		return e, err
	}
	for name, template := range all {
		e.Set[name] = parts.Replace(template)
	}
	for _, v := range inherited {
		if all[v.name] == "" && isHidden(v.name) {
			e.Unset = append(e.Unset, v.name)
		}
	}
	if s.certificate != "" {
		err = e.addTrust(s.certificate)
	}
	return e, err
}

func (e *environment) addTrust(certificate string) (err error) {
	e.bundles, err = os.MkdirTemp("", "fakestash-trust-")
	if err != nil {
		return err
	}
	trusting, err := trust(certificate, e.bundles)
	if err != nil {
		e.close()
		return err
	}
	for _, v := range settingsOf(trusting) {
		e.Set[v.name] = v.value
	}
	return nil
}

// close removes the files that the variables name.
func (e environment) close() { _ = os.RemoveAll(e.bundles) }

// partsOf returns what fills in a template.
func partsOf(s *server.Server) (*strings.Replacer, error) {
	env := variablesOf(s)
	redis, err := url.Parse(env[redisURL])
	if err != nil {
		return nil, err
	}
	return strings.NewReplacer(
		ourRedisURL, env[redisURL], ourRESTURL, env[restURL],
		ourHost, redis.Hostname(), ourPort, redis.Port(),
		ourToken, s.Token(), ourReadOnlyToken, s.ReadOnlyToken(),
	), nil
}

// isHidden reports whether a variable describes another server, in a way that has no counterpart in ours.
func isHidden(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "UPSTASH_REDIS_") || strings.Contains(name, "KV_REST_API_") ||
		slices.ContainsFunc(privateFlags, func(flag string) bool { return variableFor(flag) == name })
}

// over returns the inherited variables, changed.
func (e environment) over(inherited []string) []string {
	var env []string
	for _, v := range settingsOf(inherited) {
		if _, replaced := e.Set[v.name]; !replaced && !slices.Contains(e.Unset, v.name) {
			env = append(env, v.name+"="+v.value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Set)) {
		env = append(env, name+"="+e.Set[name])
	}
	return env
}

// redirectNote names variables, and never their values.
func redirectNote(names []string) string {
	return "redirected to this server: " + strings.Join(names, ", ")
}
