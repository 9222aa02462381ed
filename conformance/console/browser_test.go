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
		chromedp.WindowSize(1280, 2000), chromedp.WSURLReadTimeout(patience))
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

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return result
}

// await returns once an element that matches is on show.
func (p *tab) await(selector string) {
	p.t.Helper()
	for !eval[bool](p, `document.querySelector(%q)?.checkVisibility() ?? false`, selector) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-p.ctx.Done():
			p.t.Fatalf("nothing matches %s", selector)
		}
	}
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.await(selector)
	eval[chromedp.Void](p, `document.querySelector(%q).click()`, selector)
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
