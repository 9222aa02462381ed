//go:build ci

package console

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rowOf selects a key's row in the list.
func rowOf(key string) string {
	return fmt.Sprintf("#keys tr[data-key=%q]", base64.StdEncoding.EncodeToString([]byte(key)))
}

const firstKey = "#keys tbody tr:first-child code"

func testFindKeys(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary, "--limit", "request-size=100KiB")
	ctx := t.Context()
	app := s.client(t, "app")
	for i := range 45 {
		s.control(t, "POST fill", fmt.Sprintf(`{"key": "set:%02d", "type": "set", "count": 3000, "size": 8}`, i))
	}
	require.NoError(t, app.Set(ctx, "page", strings.Repeat("v", 99_400), 0).Err())
	long := "two  spaces " + strings.Repeat("€", 100)
	require.NoError(t, app.Do(ctx, "SET", long, "v", "EX", 3*3600).Err())

	p := open(t, chromium, s.link)
	p.awaitText(firstKey, "page")
	p.awaitText(rowOf("page"), "97%")
	p.enter("#order", "memory")
	p.awaitText(firstKey, "set:00")
	p.click("#keys-pager .forward")
	p.awaitText("#keys-pager", "21 to 40 of 47 keys")
	p.awaitText(firstKey, "set:20")
	p.click("#keys-pager .back")
	p.awaitText(firstKey, "set:00")

	p.enter("#match", "set:?4")
	p.awaitText("#keys-pager", "5 keys")
	p.enter("#match", "o  s")
	p.awaitText(firstKey, "two  spaces "+strings.Repeat("€", 62)+"…")
	p.awaitText(rowOf(long)+" .ttl", "3 h")
}

func testValues(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	ctx := t.Context()
	app := s.client(t, "app")
	values := []struct {
		command []any
		cells   []string
	}{
		{[]any{"RPUSH", "list", "<img src=x onerror=pwned=1>"}, []string{"0", "<img src=x onerror=pwned=1>"}},
		{[]any{"SADD", "set", "\xff"}, []string{`\xff`}},
		{[]any{"ZADD", "zset", 1.5, "a"}, []string{"0", "a", "1.5"}},
		{[]any{"HSET", "hash", "f", ""}, []string{"f", "empty"}},
		{[]any{"XADD", "stream", "1-1", "f", "v"}, []string{"1-1", "f", "v"}},
		{[]any{"ARSET", "array", 7, "a"}, []string{"7", "a"}},
		{[]any{"JSON.SET", "json", "$", `{"a": [1]}`}, []string{"$.a[0]", "integer", "1"}},
	}
	for _, v := range values {
		require.NoError(t, app.Do(ctx, v.command...).Err())
	}
	require.NoError(t, app.Set(ctx, "binary", "\xff\\xff"+strings.Repeat("v", 5000)+"end", 0).Err())
	s.control(t, "POST fill", `{"key": "long", "type": "list", "count": 60, "size": 300}`)
	s.control(t, "POST evict", `{"key": "long"}`)
	report := s.control(t, "GET report", "")

	p := open(t, chromium, s.link)
	show := func(key, awaited string) {
		p.run(chromedp.KeyEvent(kb.Escape))
		p.click(rowOf(key) + " .link")
		p.await("#value-rows " + awaited)
	}
	for _, v := range values {
		show(v.command[1].(string), "td")
		assert.Equal(t, v.cells, p.texts("#value-rows td"))
	}
	assert.False(t, eval[bool](p, `"pwned" in window`))

	show("binary", "pre")
	assert.Equal(t, []string{`\xff`}, p.texts("#value-rows mark"), "the byte, and not the four characters")
	p.click("#value-pager .hex")
	p.awaitText("#value-rows", "00000000  ff 5c 78 66 66 76")
	p.click("#value-pager .forward")
	p.awaitText("#value-pager", "Bytes 4,096 to 5,007 of 5,008")

	show("long", ".reload")
	p.awaitText("#value-facts", "on disk")
	p.click("#value-rows .reload")
	p.awaitText("#value-pager", "Page 1")
	p.click("#value-pager .forward")
	p.awaitText("#value-rows td", "59")
	assert.Len(t, p.texts("#value-rows .more"), 10)
	p.click("#value-rows .more")
	p.await("#value-rows pre")
	assert.Equal(t, report, s.control(t, "GET report", ""), "nothing was billed or found")
	assert.Empty(t, p.lanes("#live"))
}

func testSteadyTable(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary)
	ctx := t.Context()
	app := s.client(t, "app")
	s.control(t, "POST fill", `{"key": "other", "type": "list", "count": 10}`)
	p := open(t, chromium, s.link)
	p.run(chromedp.EmulateViewport(1280, 500))
	row := rowOf("queue")
	length := 0
	grow := func() {
		require.NoError(t, app.RPush(ctx, "queue", strings.Repeat("v", 300)).Err())
		length++
		p.awaitText(row, fmt.Sprint(length, " item"))
	}
	grow()
	p.await("#live [data-name=app]")
	at := eval[[]float64](p, `{
		const button = document.querySelector(%q);
		button.focus();
		getSelection().selectAllChildren(document.querySelector(%q));
		const { x, y } = button.getBoundingClientRect();
		[x + 5, y + 5];
	}`, row+" .evict", row+" code")
	const state = `[document.activeElement.textContent, getSelection().toString(), String(scrollY)]`
	scrolled := eval[[]string](p, state)[2]
	require.NotEqual(t, "0", scrolled)
	grow()
	p.awaitText(firstKey, "queue") // it has overtaken the other
	assert.Equal(t, []string{"Evict", "queue", scrolled}, eval[[]string](p, state))

	// The pointer is now over the other key's button, which must stay there from press to release.
	mouse := func(event input.DispatchMouseEventType) {
		p.run(chromedp.MouseEvent(event, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	mouse(input.DispatchMouseEventTypeMousePressed)
	require.NoError(t, s.client(t, "newcomer").RPush(ctx, "other", strings.Repeat("v", 5000)).Err())
	p.awaitText(rowOf("other"), "11 items")
	p.await("#live [data-name=newcomer]")
	mouse(input.DispatchMouseEventTypeMouseReleased)
	p.await(rowOf("other") + " .disk")
}

func testGauges(t *testing.T, chromium context.Context, binary string) {
	s := serve(t, binary, "--plan", "free", "--memory", "1MiB", "--latency", "off", "--clock", "manual")
	s.control(t, "POST fill", `{"key": "giant", "count": 30000}`)
	s.control(t, "POST usage", `{"commands": 500000, "bandwidth": 5368709120}`)
	p := open(t, chromium, s.link)
	p.awaitText("[data-key=Memory] .over", "over")
	p.awaitText("#usage", "too big for the plan's memory")
	p.awaitText("[data-key=Commands] .over", "spent")
	p.awaitText("[data-key=Bandwidth] .near", "50%")
}

func testCommands(t *testing.T, chromium context.Context, binary string) {
	p := open(t, chromium, serve(t, binary).link)
	run := func(commands string) {
		p.enter("#command", commands)
		p.run(chromedp.KeyEvent(kb.Enter))
	}
	run("RPUSH jobs \"<img src=x onerror=pwned=1>\"\nLRANGE jobs 0 -1\nGET jobs")
	p.awaitText("#replies", `1) "<img src=x onerror=pwned=1>"`)
	p.awaitText("#replies .bad", "WRONGTYPE")
	p.awaitText("[data-key=Commands] b", "3")
	p.await(rowOf("jobs"))
	assertOnlyText(t, p)

	run("BLPOP nothing 0")
	p.await("#live [data-name=console][data-state=blocked]")
	p.click("#stop")
	p.awaitText("#replies", "Stopped waiting")
	p.until(`!document.querySelector("#live [data-state=blocked]")`)
}
