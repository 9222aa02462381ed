package advice

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/server/internal/command"
)

// StaleSearch records a search that ran while updates to its index were pending.
func (c *Collector) StaleSearch(call *command.Call, keys []command.Key) {
	c.add(staleSearch, &sighting{by: call, key: firstKey(keys), figure: int64(call.Notes.Unindexed)})
}

func staleSearchWords(s *sighting) (message, ahead, fix string) {
	return fmt.Sprintf("%s ran before the index had caught up, and may have missed recent writes. Updates pending: %s.", s.call(), humanize.Comma(s.figure)),
		"Upstash indexes in the background, so a search can miss a new document, or find a deleted one, for seconds after the write.",
		"Where a search must see your writes, send SEARCH.WAITINDEXING first: waitIndexing() in the SDK. If a late answer will do, accept this finding."
}
