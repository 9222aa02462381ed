//go:build ci

package console

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const readOnlyToken = "only-for-reading"

// hostile maps keys to how they must read.
var hostile = map[string]string{
	`<script>window.pwned=1</script>`:               `<script>window.pwned=1</script>`,
	`"></script><!--<img src=x onerror=pwned=1>{{.`: `"></script><!--<img src=x onerror=pwned=1>{{.`,
	"\x1b[31mred\x1b]0;title\a":                     `\x1b[31mred\x1b]0;title\a`,
	"bad\xff\xfeutf8\u202e":                         `bad\xff\xfeutf8\u202e`,
}

func TestPages(t *testing.T) {
	chromium := browser(t)
	binary := filepath.Join(t.TempDir(), "fakestash.exe")
	output, err := exec.Command("go", "build", "-o", binary, "github.com/fakestash/fakestash/cmd/fakestash").CombinedOutput()
	require.NoError(t, err, "%s", output)
	for name, test := range map[string]func(*testing.T, context.Context, string){
		"lesson": testLesson, "sign-in": testSignIn, "live": testLive, "replay": testReplay, "hostile file": testHostileFile,
	} {
		t.Run(name, func(t *testing.T) { test(t, chromium, binary) })
	}
}

// served is a running `fakestash serve`.
type served struct {
	link, restURL, token string
	redis                *redis.Options
}

func serve(t *testing.T, binary string) served {
	cmd := exec.CommandContext(t.Context(), binary, "serve", "--addr", "127.0.0.1:0", "--http-addr", "127.0.0.1:0",
		"--token", "a+secret/token", "--read-only-token", readOnlyToken)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = patience
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { assert.ErrorIs(t, cmd.Wait(), context.Canceled, "it stops cleanly") })

	var printed string
	for lines := bufio.NewScanner(output); !strings.Contains(printed, "UPSTASH_REDIS_REST_TOKEN=") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(printed)
		require.NotNil(t, match, "no %s in:\n%s", pattern, printed)
		return match[1]
	}
	options, err := redis.ParseURL(find(`(?m)^REDIS_URL=(\S+)`))
	require.NoError(t, err)
	return served{find(`(http://\S+#token=\S+)`), find(`REST_URL=(\S+)`), find(`REST_TOKEN=(\S+)`), options}
}

func (s served) client(t *testing.T, name string) *redis.Client {
	options := *s.redis
	options.ClientName = name
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

func assertLocksLesson(t *testing.T, p *tab, within string) {
	keyed, global := within+" figure:nth-child(1)", within+" figure:nth-child(2)"
	p.await(global)
	assert.Equal(t, map[string]string{
		"login": "reloading", "profile": "waiting", "logout": "waiting", "catalog": "free", "counter": "free",
	}, p.lanes(keyed))
	assert.Equal(t, map[string]string{
		"login": "reloading", "profile": "waiting", "logout": "waiting", "catalog": "waiting", "counter": "waiting",
	}, p.lanes(global))
	assert.Contains(t, p.texts(keyed+" .span"), "reloads sessions from disk (modelled)")
	assert.Contains(t, p.texts(keyed+" [data-name=profile] .span"), "waits for sessions, behind login")
	assert.Contains(t, p.texts(global+" [data-name=catalog] .span"), "waits for the global lock, behind login")
}

func testLesson(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	p := open(t, chromium, s.link)
	p.click("[data-lesson=lesson-locks]")
	assertLocksLesson(t, p, "#lesson")
	assert.Empty(t, p.lanes("#live"), "the lesson ran elsewhere")

	history, err := chromedp.Run(p.ctx, chromedp.NavigationEntries())
	require.NoError(t, err)
	for _, entry := range history.Entries {
		assert.Contains(t, []string{"about:blank", s.restURL + "/_fakestash/"}, entry.URL)
	}
	for _, address := range p.requested() {
		assert.True(t, address == "data:," || strings.HasPrefix(address, s.restURL+"/_fakestash/"), address)
		assert.NotContains(t, address, "secret")
	}
	p.run(chromedp.Reload())
	p.await("[data-lesson]")
}

func testSignIn(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	require.NoError(t, s.client(t, "app").Set(t.Context(), "private-key", "v", 0).Err())
	for fragment, shown := range map[string]string{"": "#sign-in", "#token=wrong": "#refusal", "#token=" + readOnlyToken: "#refusal"} {
		p := open(t, chromium, s.restURL+"/_fakestash/"+fragment)
		p.await(shown)
		assert.NotContains(t, p.texts("html")[0], "private-key")

		p.run(chromedp.SetValue(chromedp.CSS("#token"), s.token))
		p.click("#sign-in button")
		p.await("#keys code")
		assert.Equal(t, []string{"private-key"}, p.texts("#keys code"))
	}
}

func assertOnlyText(t *testing.T, p *tab) {
	assert.Empty(t, p.texts("main script, main img"))
	assert.False(t, eval[bool](p, `"pwned" in window`))
}

func testLive(t *testing.T, chromium context.Context, binary string) {
	s, ctx := serve(t, binary), t.Context()
	app := s.client(t, "<b>app</b>")
	for key := range hostile {
		require.NoError(t, app.Set(ctx, key, strings.Repeat("v", 200_000), 0).Err())
	}
	p := open(t, chromium, s.link)
	p.await("#keys code")
	p.await("#findings .finding")
	for key, shown := range hostile {
		row := slices.Index(p.texts("#keys code"), shown)
		require.GreaterOrEqual(t, row, 0, shown)
		selector := fmt.Sprintf("#keys tbody tr:nth-child(%d)", row+1)
		p.click(selector + " button")
		p.await(selector + " .disk")

		name := fmt.Sprint("reader-", row)
		require.NoError(t, s.client(t, name).Get(ctx, key).Err())
		lane := "#live [data-name=" + name + "]"
		p.await(lane + " .reloading")
		assert.Equal(t, []string{"GET " + shown}, p.texts(lane+" code"))
	}
	require.NoError(t, app.Ping(ctx).Err())
	p.await(`#live [data-name="<b>app</b>"]`)
	assertOnlyText(t, p)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

func testReplay(t *testing.T, chromium context.Context, binary string) {
	file := filepath.Join(t.TempDir(), "replay.html")
	output, err := exec.Command(binary, "replay", "streams", "lesson-locks", "--html", file).CombinedOutput()
	require.NoError(t, err, "%s", output)
	p := open(t, chromium, fileURL(file))
	assertLocksLesson(t, p, "[data-scenario=lesson-locks]")
	assert.Subset(t, p.texts("[data-scenario=streams] th"), []string{"The article", "fakestash"})
	assert.Subset(t, []string{fileURL(file), "data:,"}, p.requested())
}

func testHostileFile(t *testing.T, chromium context.Context, _ string) {
	var keys, shown []string
	for key, text := range hostile {
		keys, shown = append(keys, key), append(shown, text)
	}
	cmd := exec.Command("go", "run", "github.com/fakestash/fakestash/cmd/internal/console/testdata/hostile")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(keys, "\n")), t.Output()
	html, err := cmd.Output()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "hostile.html")
	require.NoError(t, os.WriteFile(file, html, 0o600))

	p := open(t, chromium, fileURL(file))
	for _, selector := range []string{"h2", "figcaption", "caption", "td:first-child", "[data-scenario] .notes p"} {
		assert.Equal(t, shown, p.texts(selector), selector)
	}
	for _, text := range shown {
		assert.Contains(t, p.texts(".who code"), "GET "+text)
	}
	assertOnlyText(t, p)
}
