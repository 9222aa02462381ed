//go:build ci

package console

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hostile maps keys to how they must read.
var hostile = map[string]string{
	`<script>window.pwned=1</script>`:               `<script>window.pwned=1</script>`,
	`"></script><!--<img src=x onerror=pwned=1>{{.`: `"></script><!--<img src=x onerror=pwned=1>{{.`,
	"\x1b[31mred\x1b]0;title\a":                     `\x1b[31mred\x1b]0;title\a`,
	"bad\xff\xfeutf8\u202e":                         `bad\xff\xfeutf8\u202e`,
}

// pageTests share one browser and one binary.
var pageTests = map[string]func(*testing.T, context.Context, string){
	"lesson": testLesson, "lesson queue": testLessonQueue, "sign-in": testSignIn, "first steps": testFirstSteps, "live": testLive,
	"find keys": testFindKeys, "values": testValues, "steady table": testSteadyTable, "gauges": testGauges, "commands": testCommands,
	"stall": testStall, "many tabs": testManyTabs, "restart": testRestart, "replay": testReplay, "hostile file": testHostileFile,
}

func TestPages(t *testing.T) {
	chromium := browser(t)
	binary := filepath.Join(t.TempDir(), "fakestash.exe")
	output, err := exec.Command("go", "build", "-o", binary, "github.com/fakestash/fakestash/cmd/fakestash").CombinedOutput()
	require.NoError(t, err, "%s", output)
	for name, test := range pageTests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, chromium, binary)
		})
	}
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
	p.run(chromedp.EmulateViewport(390, 700))
	p.awaitText("#lesson [data-name=logout] .why", "waits for the global lock, behind login") // its bar is too short
	assertNothingIsCut(t, p)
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

// assertNothingIsCut checks that the page fits its window, and that each caption is whole or out of sight.
func assertNothingIsCut(t *testing.T, p *tab) {
	assert.True(t, eval[bool](p, `document.documentElement.scrollWidth <= innerWidth`))
	assert.Empty(t, eval[[]string](p, `[...document.querySelectorAll(".span > span, .why")].filter((node) => {
		const words = node.getBoundingClientRect(), room = node.parentElement.getBoundingClientRect();
		return words.top < room.bottom && (words.right > room.right + 1 || node.scrollWidth > node.clientWidth + 1);
	}).map((node) => node.textContent)`))
}

func testLessonQueue(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	first, second := open(t, chromium, s.link), open(t, chromium, s.link)
	second.run(chromedp.EmulateViewport(390, 400))
	second.await("[data-lesson]")
	first.click("[data-lesson=lesson-script]")
	first.awaitText("#lesson", "filling")
	second.click("[data-lesson=lesson-tags]")
	second.awaitText("#lesson", "behind 1 other lesson")
	assert.True(t, second.inView("#lesson .progress"))

	first.awaitText("#lesson pre", "redis.call('HLEN', KEYS[1])")
	second.awaitText("#lesson pre", "2 {ada}:cart {ada}:orders")
	assert.True(t, second.inView("#lesson figure"))
	assert.Equal(t, []string{"GET {ada}:name", "GET {ada}:name"}, second.texts("#lesson [data-name=ada-page] code"), "the tag stays")
	assert.Equal(t, "free", second.lanes("#lesson figure:nth-child(2)")["ada-page"])
}

func testFirstSteps(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	p := open(t, chromium, s.restURL)
	p.enter("#token", s.link)
	p.click("#sign-in button")
	p.awaitText("#first-steps", s.redis.Addr)
	p.awaitText("#first-steps", "curl "+s.restURL+"/set/")
	p.click("#first-steps button")
	p.awaitText("#keys code", "greeting")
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
	s := serve(t, binary)
	ctx := t.Context()
	app := s.client(t, "<b>app</b>")
	for key := range hostile {
		require.NoError(t, app.Set(ctx, key, strings.Repeat("v", 200_000), 0).Err())
	}
	p := open(t, chromium, s.link)
	p.await("#keys code")
	p.await("#findings .finding")
	for key, shown := range hostile {
		row := rowOf(key)
		assert.Equal(t, []string{shown}, p.texts(row+" code"))
		p.click(row + " .evict")
		p.await(row + " .disk")

		name := fmt.Sprintf("reader-%x", key)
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
	assert.Subset(t, p.texts(".terms dt"), []string{"Model off", "holds, try 2"})
	assert.Empty(t, p.texts(".contents .bad"))

	const looks = `[".span.quick", ".span.waiting", ".span.reloading"].map((selector) => {
		const style = getComputedStyle(document.querySelector(selector));
		return [style.backgroundColor, style.backgroundImage, style.printColorAdjust].join(" ");
	})`
	onScreen := eval[[]string](p, looks)
	for _, media := range []emulation.SetEmulatedMediaParams{
		{Media: "print"}, {Features: []*emulation.MediaFeature{{Name: "forced-colors", Value: "active"}}},
	} {
		call(p, emulation.SetEmulatedMedia, media)
		assert.Equal(t, onScreen, eval[[]string](p, looks))
	}
	for _, look := range onScreen {
		assert.Contains(t, look, "exact", "or a printer would leave it out")
	}
}

func testHostileFile(t *testing.T, chromium context.Context, _ string) {
	var keys, shown []string
	for key, text := range hostile {
		keys = append(keys, key)
		shown = append(shown, text)
	}
	cmd := exec.Command("go", "run", "github.com/fakestash/fakestash/cmd/internal/console/testdata/hostile")
	cmd.Stdin = strings.NewReader(strings.Join(keys, "\n"))
	cmd.Stderr = t.Output()
	html, err := cmd.Output()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "hostile.html")
	require.NoError(t, os.WriteFile(file, html, 0o600))

	p := open(t, chromium, fileURL(file))
	assert.Len(t, p.texts(".contents .bad"), len(keys), "none of them reproduced")
	for _, selector := range []string{"h2", "figcaption", "pre", "caption", "td:first-child", "[data-scenario] .notes p"} {
		assert.Equal(t, shown, p.texts(selector), selector)
	}
	for _, text := range shown {
		assert.Contains(t, p.texts(".who code"), "GET "+text)
	}
	assertOnlyText(t, p)
}
