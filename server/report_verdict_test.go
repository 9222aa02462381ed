package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// rules returns the rule of each finding since a mark, and checks that together they accept them all.
func (w workload) rules(since server.Mark, allow ...server.FindingKind) (rules []string) {
	report, err := w.s.ReportSince(since, allow...)
	require.NoError(w.t, err)
	for _, f := range report.Findings {
		rules = append(rules, string(f.Allow))
		allow = append(allow, f.Allow)
	}
	accepting, err := w.s.ReportSince(since, allow...)
	require.NoError(w.t, err)
	assert.True(w.t, accepting.Clean(), "%s", accepting)
	assert.Equal(w.t, report.Clean() && report.Accepted == 0, accepting.Accepted == 0)
	return rules
}

// post sends a request over HTTP, and decodes the answer.
func (w workload) post(path, body string) (answer map[string]any) {
	request, err := http.NewRequest(http.MethodPost, w.s.RESTURL()+path, strings.NewReader(body))
	require.NoError(w.t, err)
	request.Header.Set("Authorization", "Bearer "+w.s.Token())
	request.Header.Set("Upstash-Telemetry-Sdk", "@upstash/redis@v1.2.3")
	response, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	_ = json.NewDecoder(response.Body).Decode(&answer) // a pipeline's is an array
	return answer
}

func TestWhatUpstashLacksIsFoundWhereverItIsUsed(t *testing.T) {
	for command, want := range map[string]struct{ rule, fix string }{
		"sort l":                          {"SORT", "ZRANGE"},
		"SELECT 1":                        {"SELECT", "prefix"},
		"COPY a b DB 1":                   {"COPY", "prefix"},
		"MEMORY STATS":                    {"MEMORY STATS", "MEMORY USAGE"},
		"FT.SEARCH i q":                   {"FT.SEARCH", "SEARCH.QUERY"},
		"XGROUP CREATE s g 0 ENTRIESREAD": {"XGROUP CREATE", "Leave ENTRIESREAD out"},
		"NOPE":                            {"NOPE", "spelling"},
	} {
		words, err := json.Marshal(strings.Fields(command))
		require.NoError(t, err)
		w := newWorkload(t, "")
		for place, send := range map[string]func(){
			"alone":    func() { w.do(command) },
			"in MULTI": func() { w.do("MULTI", command, "EXEC") },
			"in pcall": func() {
				w.call("EVAL", keyLocking+strings.Replace(lua(command), "call", "pcall", 1), "3", "a", "b", "s")
			},
			"in call":    func() { w.call("EVAL", keyLocking+lua(command), "3", "a", "b", "s") },
			"pipelined":  func() { w.post("/pipeline", "["+string(words)+"]") },
			"multi-exec": func() { w.post("/multi-exec", "["+string(words)+"]") },
		} {
			w.s.Reset()
			send()
			require.Equal(t, []string{"unsupported:" + want.rule}, w.rules(server.SinceReset), "%s %s", command, place)
			f := w.s.Report().Findings[0]
			assert.Contains(t, f.Fix, want.fix)
			assert.EqualValues(t, 1, f.Count, "%s %s", command, place)
			assert.Equal(t, server.SeverityError, f.Severity)
		}
	}
}

func TestAFindingSaysWhoFirstCausedIt(t *testing.T) {
	w := newWorkload(t, "")
	w.post("/", `["BLPOP", "jobs", 1]`)
	w.s.FastForward(time.Minute)
	w.do("CLIENT SETNAME worker", "CLIENT SETINFO LIB-NAME ioredis", "CLIENT SETINFO LIB-VER 5.0", "SETRANGE v:1 200000 x")
	w.s.FastForward(time.Minute)
	w.seed("SETBIT", "v:2", 9_000_000, 1)
	w.seed("SETBIT", "seeded", 900_000, 1)

	var causes []server.Cause
	for _, f := range w.s.Report().Findings {
		causes = append(causes, f.First)
	}
	start := clockStart.UTC()
	assert.Equal(t, []server.Cause{
		{Client: "@upstash/redis@v1.2.3", Command: "BLPOP", Time: start},
		{Client: "worker (ioredis 5.0)", Command: "SETRANGE", Time: start.Add(time.Minute)},
		{Client: "the test's setup", Command: "SETBIT", Time: start.Add(2 * time.Minute)},
	}, causes)
	assert.Contains(t, w.s.Report().Findings[0].Fix, "Poll with LPOP")
}

func TestProbingOnConnectIsNoFinding(t *testing.T) {
	w := newWorkload(t, "")
	w.do("HELLO 2", "CLIENT MAINT_NOTIFICATIONS ON", "COMMAND DOCS", "CLUSTER SLOTS", "PING")
	assert.Empty(t, w.rules(server.SinceStart))

	w.do("GET k", "CLUSTER SLOTS")
	assert.Equal(t, []string{"unsupported:CLUSTER"}, w.rules(server.SinceStart))

	mark := w.s.Mark()
	newPeer(t, w.s).do("CLIENT SETINFO LIB-NAME go-redis(,go1.26)", "CLUSTER SLOTS", "CLIENT TRACKING ON")
	assert.Equal(t, []string{"unsupported:CLIENT TRACKING", "unsupported:CLUSTER"}, w.rules(mark))
}

func TestARuleAcceptsOnlyWhatItMatches(t *testing.T) {
	w := newWorkload(t, "")
	w.times(3, "SETRANGE image:%d 20000%d x")
	assert.Equal(t, []string{"big-value:image:*"}, w.rules(server.SinceStart))
	report, err := w.s.ReportSince(server.SinceStart, server.FindingBigValue.For("image:[12]"), server.FindingKeys)
	require.NoError(t, err)
	require.Len(t, report.Findings, 1, "accepting the worst key of a group hides no other")
	assert.Equal(t, "image:0", report.Findings[0].Key)
	assert.Contains(t, report.String(), "1 finding, 1 accepted")
	assert.Len(t, w.rules(server.SinceStart, "big-value:s*"), 1)
	assert.Empty(t, w.rules(server.SinceStart, "big-value:SET*"))

	w.s.Reset()
	lock := "-- Check if the current UUID still holds the lock\nreturn 1"
	w.call("EVAL", lock, "1", "lock:a")
	w.call("EVAL", lock, "1", "lock:b")
	w.call("EVAL", "return 1", "1", "lock:c")
	w.call("EVAL", "return 1", "1", "job:c")
	const own = "global-script:e0e1f9fabfc9d4800c877a703b823ac0578ff8db"
	assert.ElementsMatch(t, []string{"global-script:@upstash/lock", own}, w.rules(server.SinceReset))
	assert.Equal(t, []string{own}, w.rules(server.SinceReset, "global-script:lock:*"))
	assert.Len(t, w.rules(server.SinceReset, "global-script:lock:a"), 2)
	assert.Empty(t, w.rules(server.SinceReset, "global-script:eval"))

	var heard errorLog
	assert.False(t, w.s.AssertClean(&heard, own))
	assert.False(t, w.s.AssertClean(&heard, "global-scripts"))
	assert.False(t, w.s.AssertClean(&heard, "global-script:"))
	require.Len(t, heard, 3)
	assert.Contains(t, heard[0], `AssertClean(t, "global-script:@upstash/lock")`)
	assert.NotContains(t, heard[0], "first line", "the library's script is not the user's to edit")
	assert.Contains(t, heard[1], "no kind of finding")
	assert.Contains(t, heard[2], "no glob")
}

func TestTheRuleUnderAFindingIsNarrowAndAcceptsIt(t *testing.T) {
	long := strings.Repeat("é", 200)
	for key, want := range map[string]string{
		"123":      "big-value:123",
		`a[b]?\'`:  `big-value:a\[b]\?\\'`,
		"\x1b\xff": `big-value:\\x1b\\xff`,
		long:       "big-value:" + long[:100] + "*",
		"":         "big-value:SETRANGE",
	} {
		w := newWorkload(t, "")
		w.call("SETRANGE", key, "200000", "x")
		assert.Equal(t, []string{want}, w.rules(server.SinceStart))
	}
	w := newWorkload(t, "")
	w.call("KEYS", "it's")
	w.call("KEYS", "*")
	assert.Contains(t, w.s.Report().String(), `--allow 'keys:it'\''s'`)
	assert.Contains(t, w.s.Report().String(), `--allow 'keys:\*'`)
}

func TestReportsSinceMarksAndResets(t *testing.T) {
	w := newWorkload(t, "")
	w.members("RPUSH", "log", 1000)
	w.times(1, "RPUSH log x", "KEYS a", "SETRANGE v 300000 x")
	first := w.s.Mark()
	w.times(1, "KEYS b", "DEL v", "SETRANGE v 200000 x")
	second := w.s.Mark()
	w.s.SetUsage(limits.Usage{Commands: 500})
	w.s.Reset()
	w.times(1, "KEYS c")

	assert.ElementsMatch(t, []string{"big-value:v", "untrimmed:log", "keys:a", "keys:b", "keys:c"}, w.rules(server.SinceStart))
	assert.ElementsMatch(t, []string{"big-value:v", "keys:b", "keys:c"}, w.rules(first))
	assert.Equal(t, []string{"keys:c"}, w.rules(second))
	assert.Equal(t, []string{"keys:c"}, w.rules(server.SinceReset))

	since, _ := w.s.ReportSince(first)
	assert.EqualValues(t, 200_001, since.Findings[0].Figure)
	whole, _ := w.s.ReportSince(server.SinceStart)
	assert.EqualValues(t, 8, whole.Usage.Commands)
	assert.Greater(t, whole.Usage.Storage, int64(200_000))
	assert.EqualValues(t, 1, w.s.Report().Usage.Commands)
}

func TestVerdictOverTheControlAPI(t *testing.T) {
	w := newWorkload(t, "")
	w.do("KEYS a")
	mark := w.post("/_fakestash/mark", "")["mark"]
	w.do("KEYS b")
	for body, want := range map[string]string{
		``:                                "2 findings",
		fmt.Sprintf(`{"since":%v}`, mark): "--allow keys:b",
		fmt.Sprintf(`{"since":%v,"allow":["keys:b"]}`, mark): "no findings, 1 accepted",
		`{"since":"start","allow":["keys:b"]}`:               "--allow keys:a",
	} {
		answer := w.post("/_fakestash/report", body)
		assert.Contains(t, answer["text"], want)
		assert.Equal(t, strings.HasPrefix(want, "no "), answer["clean"])
	}
	for body, want := range map[string]string{
		`{"since":99}`: "no such mark", `{"since":-1}`: `give "start"`, `{"allow":"keys"}`: "must be an array", `{"allow":["x"]}`: "no kind",
	} {
		assert.Contains(t, w.post("/_fakestash/report", body)["error"], want)
	}
}
