package console

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/fakestash/fakestash/cmd/internal/replay"
	"github.com/fakestash/fakestash/internal/printable"
)

//go:embed web
var web embed.FS

// asset returns an embedded file with the line ends by which a browser hashes it.
func asset(name string) string {
	text, err := web.ReadFile("web/" + name)
	if err != nil {
		panic(err) // the names are constants
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

var (
	importLine = regexp.MustCompile(`(?m)^import \{[^}]*\} from "\./(.+)";\n`)
	exportWord = regexp.MustCompile(`(?m)^export `)
)

// bundle returns a module after those that it imports, as one script, since a page is
// one file. So the modules' top-level names must differ, or the script does not start.
func bundle(name string, seen map[string]bool) string {
	if seen[name] {
		return ""
	}
	seen[name] = true
	var script strings.Builder
	source := asset(name)
	for _, match := range importLine.FindAllStringSubmatch(source, -1) {
		script.WriteString(bundle(match[1], seen))
	}
	script.WriteString(exportWord.ReplaceAllString(importLine.ReplaceAllString(source, ""), ""))
	return script.String()
}

// page joins NAME.html, NAME.js with its imports, NAME.css, and the style that both
// pages share. Its policy allows that style and script, connections to connect, and nothing else.
func page(name, connect string, data []byte) (html, policy string) {
	style := asset("style.css") + asset(name+".css")
	script := bundle(name+".js", map[string]bool{})
	policy = fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; connect-src %s; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", digest(script), digest(style), connect)
	fill := strings.NewReplacer("{{.Policy}}", policy, "{{.Style}}", style, "{{.Script}}", script, "{{.Data}}", string(data))
	return fill.Replace(asset(name + ".html")), policy
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func servePage(w http.ResponseWriter, _ *http.Request) {
	html, policy := page("console", "'self'", nil)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
	_, _ = io.WriteString(w, html) // it fails only if the browser has gone
}

// WriteHTML writes results as one page that needs no other file.
func WriteHTML(w io.Writer, results []replay.Result) error {
	data, err := json.Marshal(printable.Copy(results)) // escapes <, so no string can end its element
	if err != nil {
		return err
	}
	html, _ := page("replay", "'none'", data)
	_, err = io.WriteString(w, html)
	return err
}
