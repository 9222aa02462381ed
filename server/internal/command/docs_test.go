package command

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var updateDocs = flag.Bool("update", false, "rewrite docs/reference/commands.md")

const (
	commandsPage   = "../../../docs/reference/commands.md"
	rewriteCommand = "go test ./server/internal/command -run CommandsPage -update"
)

func TestCommandsPageIsCurrent(t *testing.T) {
	want := renderCommandsPage()
	if *updateDocs {
		require.NoError(t, os.WriteFile(commandsPage, []byte(want), 0o644))
	}
	got, err := os.ReadFile(commandsPage)
	require.NoError(t, err)
	require.Equal(t, want, strings.ReplaceAll(string(got), "\r\n", "\n"), "the page is stale: run %s", rewriteCommand)
}

const commandsIntro = `# Commands

<!-- Generated from the command table by: %s -->

fakestash runs %d of Upstash's commands and subcommands.
Any other command, such as SORT, OBJECT or CLIENT TRACKING, gets Upstash's own ´ERR Command is not available´.

| Column | Value | Meaning |
| --- | --- | --- |
| Lock | shared | Shares the lock of each key's hash tag with other readers. |
| | exclusive | Holds alone the lock of each key that it writes or watches, and shares those of keys that it only reads. |
| | global | Waits for every running command, and holds up all others. |
| | script | Global, unless the script has the ´allow-key-locking´ flag. Then it locks its declared keys. |
| | queued | Exclusive on all watched and queued keys. Global if a queued command is, or is a script. |
| | none | Takes no key lock. |
| REST | no | Refused as a command. Transactions, subscriptions and MONITOR have their own paths. |
| | without BLOCK | Refused only with the ´BLOCK´ option. |
| Scripts | no | Refused by ´redis.call´. |
| Billed | no | Left out of the usage meter and the monthly quota. |
`

func renderCommandsPage() string {
	var families []string
	byFamily := map[string][]*Spec{}
	for _, s := range All() {
		if !slices.Contains(families, s.Family) {
			families = append(families, s.Family)
		}
		byFamily[s.Family] = append(byFamily[s.Family], s)
	}

	var page strings.Builder
	fmt.Fprintf(&page, commandsIntro, rewriteCommand, len(All()))
	for _, family := range families {
		rows := byFamily[family]
		fmt.Fprintf(&page, "\n## %s\n\n| Command | Lock | REST | Scripts | Billed |\n| --- | --- | --- | --- | --- |\n", familyTitle(family))
		slices.SortFunc(rows, func(a, b *Spec) int { return cmp.Compare(a.name, b.name) })
		for _, s := range rows {
			fmt.Fprintf(&page, "| %s | %s | %s | %s | %s |\n", s.name, lockCell(s), restCell(s), yesUnless(s, NoScript), yesUnless(s, Unbilled))
		}
	}
	return strings.ReplaceAll(page.String(), "´", "`") // a raw string cannot hold a backquote
}

func familyTitle(family string) string {
	irregular := map[string]string{"json": "JSON", "hyperloglog": "HyperLogLog", "pub-sub": "Pub/sub", "sorted-set": "Sorted set"}
	return cmp.Or(irregular[family], strings.ToUpper(family[:1])+family[1:])
}

func lockCell(s *Spec) string {
	switch {
	case s.name == "EXEC":
		return "queued"
	case s.Is(Scripted):
		return "script"
	case s.Is(Global):
		return "global"
	case s.keys == nil:
		return "none"
	case s.Is(Writes) || s.name == "WATCH":
		return "exclusive"
	}
	return "shared"
}

func restCell(s *Spec) string {
	switch {
	case s.MayWait([][]byte{[]byte(s.name)}):
		return "no"
	case s.Is(Blocks):
		return "without BLOCK"
	}
	return yesUnless(s, NoREST)
}

func yesUnless(s *Spec, flag Flag) string {
	if s.Is(flag) {
		return "no"
	}
	return "yes"
}
