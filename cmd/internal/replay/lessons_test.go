package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestLessonsRecordWhatTheirClientsSaw(t *testing.T) {
	causes := map[string][]string{} // what the second client of each scene waited for
	for _, r := range runInBubble(t, lessonScenarios()...) {
		require.True(t, r.Reproduced, "%+v %s", r.Tables, r.Error)
		for _, timeline := range r.Timelines {
			stall := timeline.Lanes[1].LongestStall()
			if stall.Duration() < lessonStall/3 {
				stall = server.Span{}
			}
			causes[r.Scenario] = append(causes[r.Scenario], stall.Lock+"/"+stall.Behind)
		}
	}
	assert.Equal(t, map[string][]string{
		"lesson-locks":  {"reload/login", "global/login"},
		"lesson-script": {"global/script", "reload/script"},
		"lesson-tags":   {"tag/checkout", "/"},
		"lesson-split":  {"reload/web-1", "/"},
	}, causes)
}
