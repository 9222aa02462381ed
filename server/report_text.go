package server

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server/internal/advice"
)

// String lays the report out for a terminal, with no newline at the end.
func (r Report) String() string { return r.text(allowFlag) }

// allowFlag spells a rule for a shell.
func allowFlag(rule string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:/@"
	if strings.Trim(rule, plain) != "" {
		rule = "'" + strings.ReplaceAll(rule, "'", `'\''`) + "'"
	}
	return "--allow " + rule
}

func allowInGo(rule string) string { return fmt.Sprintf("AssertClean(t, %q)", rule) }

// text lays the report out, with each finding's rule as allow spells it.
func (r Report) text(allow func(rule string) string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "fakestash report, plan %s: %s\n", printable.Text(r.Plan), r.tally())
	for i, f := range r.Findings {
		b.WriteByte('\n')
		paragraph(&b, fmt.Sprintf("%d. ", i+1), fmt.Sprintf("%s (%s)", f.Kind, f.Severity))
		paragraph(&b, "   ", f.Message)
		if f.First.Client != "" {
			paragraph(&b, "   First: ", f.First.String())
		}
		paragraph(&b, "   Ahead: ", f.Ahead)
		paragraph(&b, "   Fix:   ", f.Fix)
		if f.Allow != "" {
			fmt.Fprintf(&b, "   Allow: %s\n", allow(printable.Text(string(f.Allow)))) // on one line, to be copied
		}
	}
	if r.File != nil {
		return b.String() + "\n" + r.File.text()
	}
	fmt.Fprintf(&b, "\nUsage: %s, %s of traffic, %s stored.\nCost on Pay as You Go: %s.",
		counted(r.Usage.Commands, "billed command"), advice.Bytes(r.Usage.Bandwidth), advice.Bytes(r.Usage.Storage), dollars(r.Cost.Total))
	return b.String()
}

func (r Report) tally() string {
	text := counted(int64(len(r.Findings)), "finding")
	switch {
	case r.Omitted > 0:
		text += fmt.Sprintf(", and %s more left out", humanize.Comma(int64(r.Omitted)))
	case r.Clean():
		text = "no findings"
	}
	if r.Accepted > 0 {
		text += fmt.Sprintf(", %s accepted", humanize.Comma(int64(r.Accepted)))
	}
	return text
}

// String returns a sentence such as "KEYS from ioredis 5.4.1, at 2030-01-31 12:00:00.000 UTC."
func (c Cause) String() string {
	return fmt.Sprintf("%s from %s, at %s.", cmp.Or(c.Command, "A request"), c.Client, c.Time.Format("2006-01-02 15:04:05.000 MST"))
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
