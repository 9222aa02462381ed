package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func TestLessonsRecordWhatTheirClientsSaw(t *testing.T) {
	causes := map[string][]string{} // what the second client of each scene waited for
	var scripts []string
	for _, r := range runInBubble(t, lessonScenarios()...) {
		require.True(t, r.Reproduced, "%+v %s", r.Tables, r.Error)
		for _, timeline := range r.Timelines {
			assertNoOneRunsUnderAGlobalLock(t, timeline)
			if script := timeline.Script; script != nil {
				scripts = append(scripts, script[len(script)-1])
			}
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
	assert.Equal(t, []string{
		`EVAL "return redis.call('HLEN', 'sessions')" 0`,
		`EVAL "return redis.call('HLEN', KEYS[1])" 1 sessions`,
		`return redis.call('HLEN', '{ada}:orders')" 1 {ada}:cart`,
		`return redis.call('HLEN', KEYS[2])" 2 {ada}:cart {ada}:orders`,
	}, scripts)
}

func assertNoOneRunsUnderAGlobalLock(t *testing.T, timeline Timeline) {
	for _, holder := range timeline.Lanes {
		held := holder.LongestStall()
		if held.State != server.Reloading || held.Lock != string(server.GlobalLock) {
			continue
		}
		for _, lane := range timeline.Lanes {
			for _, span := range lane.Spans {
				during := span.Start < held.End && held.Start < span.End
				assert.False(t, during && span.State == server.Running, "%s: %s has %+v", timeline.Title, lane.Name, span)
			}
		}
	}
}
