package replay

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server"
)

const (
	nameWidth = 16
	barWidth  = 47
)

// glyph is how a bar shows a state.
type glyph struct {
	state server.SpanState
	char  byte
}

// Where spans share a column, the later glyph shows.
var glyphs = []glyph{{server.Running, '.'}, {server.Blocked, '-'}, {server.Waiting, '='}, {server.Reloading, '#'}}

// timeline draws a bar for each lane, with its longest stall.
func (p *page) timeline(t Timeline) {
	p.paragraph("", t.Title)
	for _, line := range t.Script {
		p.paragraph("  ", line)
	}
	p.line("  %*s 0%*s", nameWidth, "", barWidth+1, timing(t.Length).Text)
	var reloaded []string
	for _, lane := range t.Lanes {
		stalled := ""
		if longest := lane.LongestStall(); visible(longest, t.Length) {
			stalled = timing(longest.Duration()).Text
			if longest.Modelled {
				stalled += "*"
			}
			if longest.State == server.Reloading {
				reloaded = append(reloaded, longest.Key)
			}
		}
		p.line("  %-*.*s |%s| %s", nameWidth, nameWidth, printable.Text(lane.Name), bar(lane, t.Length), stalled)
	}
	slices.Sort(reloaded)
	p.paragraph("  ", fmt.Sprintf(". runs, = waits, # reloads %s", strings.Join(slices.Compact(reloaded), ", ")))
}

// visible reports whether a span is long enough that a column of its own would
// not mislead. Shorter ones are drawn as running.
func visible(s server.Span, length time.Duration) bool { return s.Duration() > length/barWidth/2 }

func bar(lane server.Lane, length time.Duration) []byte {
	column := func(at time.Duration) int { return min(int(at*barWidth/max(length, 1)), barWidth-1) }
	cells := bytes.Repeat([]byte{' '}, barWidth)
	for _, g := range glyphs {
		for _, s := range lane.Spans {
			if g.state == server.Running || g.state == s.State && visible(s, length) {
				for i := column(s.Start); i <= column(s.End); i++ {
					cells[i] = g.char
				}
			}
		}
	}
	return cells
}
