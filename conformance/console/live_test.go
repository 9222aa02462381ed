//go:build ci

package console

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func testStall(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	ctx := t.Context()
	s.control(t, "POST fill", `{"key": "users", "count": 1}`)
	s.control(t, "POST evict", `{"key": "users"}`)
	s.control(t, "POST hold", `{"key": "users"}`)
	var stalled sync.WaitGroup
	stall := func(name string) {
		client := s.client(t, name)
		stalled.Go(func() { assert.NoError(t, client.HLen(ctx, "users").Err()) })
	}
	stall("early")
	s.control(t, "POST await-waiters", `{"key": "users", "waiters": 1}`)

	p := open(t, chromium, s.link)
	p.awaitText("[data-name=early] .verdict", "waiting at least")
	for range 70 {
		passing := s.client(t, "")
		require.NoError(t, passing.Ping(ctx).Err())
		require.NoError(t, passing.Close())
	}
	stall("late")
	p.awaitText("[data-name=late] .why", "waits for users, behind early")
	assertNothingIsCut(t, p)
	p.enter("#range", "10")
	p.run(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab))
	p.until(`document.activeElement.closest("#live")`)
	for !eval[bool](p, `Boolean(document.activeElement.closest("[data-name=late]"))`) {
		p.run(chromedp.KeyEvent(kb.Tab))
	}
	p.awaitText("#tip", "waits for users, behind early (HLEN)")

	s.control(t, "POST release", `{"key": "users"}`)
	stalled.Wait()
	p.awaitText("[data-name=late] .verdict", "waited")
	assert.True(t, eval[bool](p, `document.activeElement.matches("[data-name=late] .waiting")`), "the bar keeps the focus")
	whole := p.texts("[data-name=late] .verdict")[0]
	assert.NotContains(t, whole, "at least")
	p.run(chromedp.Reload())
	p.awaitText("[data-name=late] .verdict", whole)
	p.awaitText("[data-name=early] .verdict", "waited at least")

	// The shortest range stands in for a long silence.
	eval[chromedp.Void](p, `document.querySelector("#range").add(new Option("", "0.2"))`)
	p.enter("#range", "0.2")
	p.awaitText("#live", "No commands in the last 0.2 s")
	p.awaitText("#live", "The last stall took")
}

func testManyTabs(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	var tabs []*tab
	for range 7 {
		p := open(t, chromium, s.link)
		p.run(chromedp.EmulateViewport(320, 200)) // less to paint
		p.awaitText("#status", "live")
		tabs = append(tabs, p)
	}
	for _, p := range tabs {
		p.click("[data-lesson]")
	}
	require.NoError(t, s.client(t, "app").Set(t.Context(), "news", "v", 0).Err())
	for _, p := range tabs {
		p.await("#live [data-name=app]")
		p.await(rowOf("news"))
	}
}

func testRestart(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	require.NoError(t, s.client(t, "app").Set(t.Context(), "before", "v", 0).Err())
	p := open(t, chromium, s.link)
	p.await(rowOf("before"))
	p.await("[data-lesson]")
	s.stop()
	p.awaitText("#warning", "cannot be reached")
	p.click("#keys .evict")
	p.click("[data-lesson]")
	p.enter("#command", "PING")
	p.click("#run")
	for _, place := range []string{"#evict-error", "#lesson", "#replies"} {
		p.awaitText(place, "The server cannot be reached.")
	}

	s = serve(t, binary, "--http-addr", strings.TrimPrefix(s.restURL, "http://"))
	p.awaitText("#status", "live")
	assert.NotContains(t, eval[string](p, `document.body.innerText`), "reached")
	require.NoError(t, s.client(t, "again").Set(t.Context(), "after", "v", 0).Err())
	p.await("#live [data-name=again]")
	p.await(rowOf("after"))
}
