//go:build ci

package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

// browser starts Chromium, and returns the context in which to open tabs.
func browser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs Chromium: %v", err)
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.WindowSize(1280, 720), chromedp.WSURLReadTimeout(patience))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewContext(ctx)
	t.Cleanup(quit)
	require.NoError(t, chromedp.Do(ctx))
	return ctx
}

// tab is one page, and all that it has asked for or complained of.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex // guards the rest
	requests []string
	faults   []string
}

// open loads a page. An uncaught error or a breach of its policy fails the test.
func open(t *testing.T, browser context.Context, url string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, patience)
	p := &tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		assert.Empty(t, p.faults)
	})
	require.NoError(t, chromedp.Listen(ctx, p.note))
	p.run(chromedp.Navigate(url))
	call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}) // tabs are used side by side
	return p
}

func (p *tab) note(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			p.faults = append(p.faults, e.Entry.Text)
		}
	}
}

func (p *tab) requested() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

func (p *tab) run(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
}

func call[P, R any](p *tab, command cdp.Command[P, R], params P) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, command, params)
	require.NoError(p.t, err)
}

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return result
}

// until returns once an expression is true.
func (p *tab) until(format string, args ...any) {
	p.t.Helper()
	for !eval[bool](p, "Boolean("+format+")", args...) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-p.ctx.Done():
			p.t.Fatalf("never true: "+format, args...)
		}
	}
}

// await returns once an element that matches is on show.
func (p *tab) await(selector string) {
	p.t.Helper()
	p.until(`document.querySelector(%q)?.checkVisibility()`, selector)
}

// awaitText returns once an element that matches is on show, and its text as drawn contains some words.
func (p *tab) awaitText(selector, words string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.innerText.includes(%q))`, selector, words)
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.await(selector)
	eval[chromedp.Void](p, `document.querySelector(%q).click()`, selector)
}

// enter gives a field a value, as typing or choosing would.
func (p *tab) enter(selector, value string) {
	p.t.Helper()
	p.await(selector)
	eval[chromedp.Void](p, `{
		const field = document.querySelector(%q);
		field.focus();
		field.value = %q;
		field.dispatchEvent(new Event(field.options ? "change" : "input"));
	}`, selector, value)
}

// inView reports whether the top of an element is in the window, with nothing over it.
func (p *tab) inView(selector string) bool {
	p.t.Helper()
	return eval[bool](p, `{
		const node = document.querySelector(%q);
		const { left, top } = node.getBoundingClientRect();
		node.contains(document.elementFromPoint(left + 10, top + 10));
	}`, selector)
}

func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return eval[[]string](p, `[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector)
}

// lanes returns the state of each lane below an element, by name.
func (p *tab) lanes(selector string) map[string]string {
	p.t.Helper()
	return eval[map[string]string](p,
		`Object.fromEntries([...document.querySelectorAll(%q)].map((e) => [e.dataset.name, e.dataset.state]))`, selector+" .lane")
}
