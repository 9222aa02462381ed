package command

import (
	"fmt"
	"strings"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/unsupported"
)

// lack finds what Upstash refuses in the arguments of a command that it has, or returns
// nil. The arguments fit the command's arity. Any other mistake is the handler's to find.
type lack func(args [][]byte) *unsupported.Error

// lacks is checked when a client's command is admitted. A handler may still accept what is refused
// here, because a data directory of the first release can hold such commands.
var lacks = map[string]lack{
	"CLIENT LIST":   clientFilter,
	"COMMAND":       commandQuery,
	"COPY":          copyToOtherDatabase,
	"SELECT":        func(args [][]byte) *unsupported.Error { return otherDatabase("SELECT", args[1]) },
	"XCLAIM":        claimOption,
	"XGROUP CREATE": groupEntriesRead,
	"XREADGROUP":    readAndClaim,
}

// Lacks returns Upstash's refusal of these arguments, or nil if it takes them.
func (s *Spec) Lacks(args [][]byte) *unsupported.Error {
	if s.lack == nil {
		return nil
	}
	return s.lack(args)
}

func clientFilter(args [][]byte) *unsupported.Error {
	if len(args) == 2 {
		return nil
	}
	return &unsupported.Error{
		What: "CLIENT LIST with a filter", Text: errSyntax.Error(),
		Instead: "Send CLIENT LIST alone, and filter its lines in your code.",
	}
}

func commandQuery(args [][]byte) *unsupported.Error {
	if len(args) == 1 {
		return nil
	}
	return &unsupported.Error{
		What: "COMMAND " + strings.ToUpper(clip(args[1])), Text: byName.find(args[0]).errArity().Error(),
		Instead: "Leave it out. Upstash describes its commands only in its documentation.",
	}
}

func copyToOtherDatabase(args [][]byte) *unsupported.Error {
	p := parser{rest: args[3:]}
	for p.more() {
		if !p.option("DB", 1) {
			p.next()
		} else if refusal := otherDatabase("COPY", p.next()); refusal != nil {
			return refusal
		}
	}
	return nil
}

func otherDatabase(command string, index []byte) *unsupported.Error {
	db, err := parseInt(index)
	if err != nil || db == 0 {
		return nil
	}
	return &unsupported.Error{
		What: command + " with a database other than 0", Text: upstash.CheckSelect(db).Error(),
		Instead: "Stay in database 0, and keep data apart with a prefix on its keys, as in cache:name. Or create a second Upstash database.",
	}
}

// claimOption follows https://upstash.com/docs/redis/sdks/ts/commands/stream/xclaim, which gives no text for the error.
func claimOption(args [][]byte) *unsupported.Error {
	option := firstOf(args[5:], "IDLE", "TIME", "RETRYCOUNT", "FORCE", "LASTID")
	if option == "" {
		return nil
	}
	return &unsupported.Error{
		What: "XCLAIM with " + option, Text: "ERR Unrecognized XCLAIM option '" + option + "'",
		Instead: "Leave " + option + " out. JUSTID is the only option that XCLAIM has on Upstash.",
	}
}

func groupEntriesRead(args [][]byte) *unsupported.Error {
	if firstOf(args[5:], "ENTRIESREAD") == "" {
		return nil
	}
	return &unsupported.Error{
		What: "XGROUP CREATE with ENTRIESREAD", Text: "ERR syntax error, Upstash does not support ENTRIESREAD in XGROUP CREATE",
		Instead: "Leave ENTRIESREAD out. It changes only the lag that XINFO GROUPS shows.",
	}
}

func readAndClaim(args [][]byte) *unsupported.Error {
	p := parser{rest: args[1:]}
	for p.more() && !p.flag("STREAMS") {
		switch {
		case p.flag("CLAIM"):
			return &unsupported.Error{
				What: "XREADGROUP with CLAIM", Text: errSyntax.Error(),
				Instead: "Take over idle entries with XAUTOCLAIM, and then read new ones.",
			}
		case p.option("GROUP", 2):
			p.list(2, errSyntax)
		default:
			p.next()
		}
	}
	return nil
}

// firstOf returns the first of the upper-case words to appear among args, or "".
func firstOf(args [][]byte, words ...string) string {
	for _, arg := range args {
		for _, word := range words {
			if is(arg, word) {
				return word
			}
		}
	}
	return ""
}

// unavailable returns Upstash's refusal of a command that it lacks.
func unavailable(words [][]byte) error {
	const see = "See https://upstash.com/docs/redis/overall/rediscompatibility for details"
	var parts []string
	for _, word := range words {
		parts = append(parts, strings.ToUpper(clip(word)))
	}
	name := strings.Join(parts, " ")
	if strings.HasPrefix(name, "FT.") {
		return &unsupported.Error{What: name, Text: "ERR Upstash Redis does not support FT.* commands. " + see}
	}
	return &unsupported.Error{What: name, Text: fmt.Sprintf("ERR Command is not available: '%s'. %s", name, see)}
}
