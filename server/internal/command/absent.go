package command

import (
	"fmt"
	"strings"

	"github.com/fakestash/fakestash/server/internal/unsupported"
)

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
