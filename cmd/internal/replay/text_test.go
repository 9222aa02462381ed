package replay

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func sampleResults(name, key string) []Result {
	const s = time.Second
	return []Result{{
		Scenario: "sample", Title: "A title", Notes: []string{"A note."},
		Tables: []Table{{"HLEN", []Row{
			stallTolerance.near("Cold", freeStall, millis(9450.4)).beside(millis(61.26)),
			under("Hot", 0, s, noStall),
		}, ""}},
		Timelines: []Timeline{{"Lanes", nil, server.Timeline{Length: 47 * s, Lanes: []server.Lane{
			{Name: name, Spans: []server.Span{{State: server.Reloading, Start: s, End: 10 * s, Key: key, Modelled: true}}},
			{Name: "waiter", Spans: []server.Span{{State: server.Waiting, Start: 5 * s, End: 10 * s}}},
			{Name: "free", Spans: []server.Span{
				{State: server.Running, End: 20 * s},
				{State: server.Waiting, Start: 20 * s, End: 20*s + time.Microsecond},
				{State: server.Running, Start: 21 * s, End: 47 * s},
			}},
		}}}},
	}}
}

func TestText(t *testing.T) {
	var out strings.Builder
	require.NoError(t, WriteText(&out, sampleResults("first", "sessions")))
	_, body, _ := strings.Cut(out.String(), "\n\n")
	assert.Equal(t, `sample: A title
================================================================================
HLEN                                    article   fakestash    model off
  Cold                                 9,449 ms    9,450 ms*     61.3 ms  ok
  Hot                                         -    1,000 ms               FAIL
    must be under 94.5 ms

Lanes
                   0                                       47,000 ms
  first            | ##########                                    | 9,000 ms*
  waiter           |     ======                                    | 5,000 ms
  free             |...............................................|
  . runs, = waits, # reloads sessions

A note.

Scenarios reproduced: 0 of 1.
`, body)
}

func TestAMissNamesASlowMachine(t *testing.T) {
	row := latencyTolerance.near("", millis(20), millis(40))
	assert.Contains(t, row.beside(millis(25)).complaint(), "is the machine busy?")
	assert.Equal(t, "must be within 25% or 1 ms", row.beside(millis(1)).complaint())
}

func TestNamesStayText(t *testing.T) {
	hostile := "\x1b[2J\xff\u202e\n%s" + strings.Repeat("k", 250)
	var out strings.Builder
	require.NoError(t, WriteText(&out, sampleResults(hostile, hostile)))
	assert.Contains(t, out.String(), `\x1b[2J\xff\u202e\n%skkk`)
	assert.NotRegexp(t, `[^\n -~]`, out.String())
	for line := range strings.SplitSeq(out.String(), "\n") {
		assert.LessOrEqual(t, utf8.RuneCountInString(line), width, line)
	}
}

func TestJSON(t *testing.T) {
	results := sampleResults("first", "sessions")
	results[0].Timelines[0].Lanes = results[0].Timelines[0].Lanes[:1]
	var out strings.Builder
	require.NoError(t, WriteJSON(&out, results))
	assert.JSONEq(t, `{"version": 1, "reproduced": false, "results": [{
		"scenario": "sample", "title": "A title", "reproduced": false, "notes": ["A note."],
		"tables": [{"title": "HLEN", "rows": [
			{"experiment": "Cold", "rule": "within 10% or 5 ms", "reproduced": true, "modelled": true,
			 "article": {"text": "9,449 ms", "value": 9449, "unit": "ms"},
			 "ours": {"text": "9,450 ms", "value": 9450.4, "unit": "ms"},
			 "unmodelled": {"text": "61.3 ms", "value": 61.26, "unit": "ms"}},
			{"experiment": "Hot", "rule": "under 94.5 ms", "reproduced": false, "modelled": false,
			 "ours": {"text": "1,000 ms", "value": 1000, "unit": "ms"}}]}],
		"timelines": [{"title": "Lanes", "length": 47e9, "lanes": [{"name": "first", "spans": [
			{"state": "reloading", "start": 1e9, "end": 10e9, "command": "", "key": "sessions", "modelled": true}]}]}]
	}]}`, out.String())
}
