package engine

import (
	"cmp"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

// settings returns what a checkpoint holds beside the keys.
func (e *Engine) settings() []byte {
	var w codec.Writer
	e.savedClock().write(&w)
	writeStrings(&w, e.Users.Export())
	writeStrings(&w, e.Scripts.Libraries())
	return w.Buf
}

func (p *replay) restoreSettings(settings string) error {
	if settings == "" {
		return nil
	}
	r := codec.NewReader(settings)
	p.clock = readClock(r)
	err := p.e.Users.Import(readStrings(r))
	for _, source := range readStrings(r) {
		_, failure := p.e.Scripts.LoadLibrary(p.e.ctx, source, false)
		err = cmp.Or(err, failure)
	}
	return cmp.Or(r.Close(), err)
}

// savedClock is how a clock was started, and where it has been moved since.
type savedClock struct{ manual, start, offset int64 }

func (e *Engine) savedClock() savedClock {
	c := savedClock{start: e.journal.clockStart, offset: e.Clock.offset.Load()}
	if e.Clock.manual {
		c.manual = 1
	}
	return c
}

func (c savedClock) write(w *codec.Writer) {
	w.Int(c.manual)
	w.Int(c.start)
	w.Int(c.offset)
}

func readClock(r *codec.Reader) savedClock { return savedClock{r.Int(), r.Int(), r.Int()} }

func writeStrings(w *codec.Writer, list []string) {
	w.Count(len(list))
	for _, s := range list {
		w.String(s)
	}
}

func readStrings(r *codec.Reader) []string {
	list := make([]string, r.Count())
	for i := range list {
		list[i] = strings.Clone(r.String())
	}
	return list
}
