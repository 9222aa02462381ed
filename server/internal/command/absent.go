package command

import (
	"fmt"
	"strings"

	"github.com/fakestash/fakestash/server/internal/unsupported"
)

// Families that Upstash has and fakestash does not.
var (
	searchCommands = notEmulated("SEARCH.",
		"AGGREGATE ALIASADD ALIASDEL COUNT CREATE DESCRIBE DROP LISTALIASES LISTINDEXES QUERY REINDEX WAITINDEXING")
)

func notEmulated(prefix, names string) (rows []row) {
	for name := range strings.FieldsSeq(names) {
		rows = append(rows, row{prefix + name, -1, NotEmulated, nil, func(c *Call) error {
			return fmt.Errorf("ERR fakestash does not emulate '%s', although Upstash has it", c.Spec.name)
		}})
	}
	return rows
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
