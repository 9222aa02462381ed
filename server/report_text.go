package server

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server/internal/advice"
)

// String lays the report out for a terminal, with no newline at the end.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "fakestash report, plan %s: %s\n", printable.Text(r.Plan), r.tally())
	for i, f := range r.Findings {
		b.WriteByte('\n')
		paragraph(&b, fmt.Sprintf("%d. ", i+1), fmt.Sprintf("%s (%s)", f.Kind, f.Severity))
		paragraph(&b, "   ", f.Message)
		paragraph(&b, "   Ahead: ", f.Ahead)
		paragraph(&b, "   Fix:   ", f.Fix)
	}
	fmt.Fprintf(&b, "\nUsage: %s, %s of traffic, %s stored.\nCost on Pay as You Go: %s.",
		counted(r.Usage.Commands, "billed command"), advice.Bytes(r.Usage.Bandwidth), advice.Bytes(r.Usage.Storage), dollars(r.Cost.Total))
	return b.String()
}

func (r Report) tally() string {
	findings := counted(int64(len(r.Findings)), "finding")
	switch {
	case r.Omitted > 0:
		return fmt.Sprintf("%s, and %s more left out", findings, humanize.Comma(int64(r.Omitted)))
	case r.Clean():
		return "no findings"
	}
	return findings
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

// paragraph writes text after a label, folded to 80 columns. A Report may have
// come from JSON, so its text is not trusted to be printable.
func paragraph(b *strings.Builder, label, text string) {
	b.WriteString(label)
	column := len(label)
	for i, word := range strings.Split(printable.Text(text), " ") {
		if i > 0 && column+len(word) >= 80 {
			b.WriteString("\n" + strings.Repeat(" ", len(label)))
			column = len(label)
		} else if i > 0 {
			word = " " + word
		}
		b.WriteString(word)
		column += len(word)
	}
	b.WriteByte('\n')
}
