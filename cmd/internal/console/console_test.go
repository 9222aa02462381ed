package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func start(t *testing.T, options ...server.Option) *server.Server {
	return server.RunT(t, append(options, server.WithConsole(Handler))...)
}

func open(ctx context.Context, s *server.Server, token, route, body string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://fakestash"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+url.PathEscape(token))
	return s.HTTPClient().Do(request)
}

func ask(t *testing.T, s *server.Server, token, route, body string) (status int, reply string) {
	t.Helper()
	response, err := open(t.Context(), s, token, route, body)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func TestOnlyTheFullTokenSeesData(t *testing.T) {
	s := start(t)
	require.NoError(t, s.Set("private-key", "v"))
	for _, token := range []string{"", "wrong", s.ReadOnlyToken()} {
		for _, route := range []string{
			"GET timeline", "GET overview", "POST keys", "POST value", "POST evict", "POST command", "GET lessons", "POST lessons/lesson-locks",
		} {
			status, _ := ask(t, s, token, strings.Replace(route, " ", " "+api, 1), "")
			assert.Equal(t, http.StatusUnauthorized, status, route)
		}
	}
	for _, path := range []string{home, "/_fakestash"} {
		status, page := ask(t, s, "", "GET "+path, "")
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, page, "<title>fakestash console</title>")
		assert.NotContains(t, page, "private-key")
		assert.NotContains(t, page, s.Token())
	}
}

func TestLinkCarriesAnyTokenInItsFragment(t *testing.T) {
	const token = "a+b/c=&%é#"
	s := start(t, server.WithToken(token))
	link, err := url.Parse(Link(s))
	require.NoError(t, err)
	assert.Equal(t, home, link.RequestURI())
	fragment, err := url.ParseQuery(link.EscapedFragment())
	require.NoError(t, err)
	status, _ := ask(t, s, fragment.Get("token"), "GET "+api+"overview", "")
	assert.Equal(t, http.StatusOK, status)
}

// post asks the console a question that must get an answer.
func post[A any](t *testing.T, s *server.Server, path string, question any) (answer A) {
	t.Helper()
	body, err := json.Marshal(question)
	require.NoError(t, err)
	status, reply := ask(t, s, s.Token(), "POST "+api+path, string(body))
	require.Equal(t, http.StatusOK, status, reply)
	require.NoError(t, json.Unmarshal([]byte(reply), &answer))
	return answer
}

func TestAnyListedKeyCanBeReadAndEvicted(t *testing.T) {
	s := start(t)
	for key, shown := range map[string]text{
		"": {""}, "\xff\x1b[2J": {"", `\xff\x1b`, "[2J"}, `\xff  `: {`\xff  `}, strings.Repeat("€", 10<<10): {strings.Repeat("€", nameShown/3)},
	} {
		s.FlushAll()
		require.NoError(t, s.Set(key, "a\x00"))
		row := post[keysPage](t, s, "keys", keysQuery{Order: "name"}).Keys[0]
		assert.Equal(t, shown, row.Name)
		assert.Equal(t, cell{text{"a", `\x00`}, []byte("a\x00"), 2}, post[valuePage](t, s, "value", row).Rows[0].Cells[0])
		post[struct{}](t, s, "evict", row)
		assert.True(t, post[valuePage](t, s, "value", row).Key.Cold)
	}
}

func TestPatternsFindWhatThePageShows(t *testing.T) {
	s := start(t)
	for _, key := range []string{"user:1", "a user", "bin\xff", "two\nlines", "star*", "\u202e", `back\slash`} {
		require.NoError(t, s.Set(key, "v"))
	}
	for typed, want := range map[string]int{"": 7, "user": 2, "user*": 1, `\xff`: 1, `o\nl`: 1, `r\*`: 1, `\u202e`: 1, `k\\s`: 1, "[ab]*": 3, "none": 0} {
		assert.Equal(t, want, post[keysPage](t, s, "keys", keysQuery{Match: typed, Order: "name"}).Matches, typed)
	}
}

func TestTheCommandBoxIsAClient(t *testing.T) {
	plan := limits.Free()
	plan.MonthlyCommands = 8
	s := start(t, server.WithPlan(plan), server.WithRequireAuth())
	require.NoError(t, s.Fill("long", server.Shape{Type: "list", Count: 1000, Size: 300}))
	run := func(commands string) (lines []string) {
		for _, o := range post[[]outcome](t, s, "command", commandsQuery{commands}) {
			for _, line := range o.Lines {
				lines = append(lines, line.Prefix+line.Kind+" "+strings.Join(line.Text, "|"))
			}
		}
		return lines
	}
	assert.Equal(t, []string{"status OK", `string a b|\xff`, "nil ", "1) string 0", "2) status (empty)", "string console"},
		run("SET k \"a b\\xff\"\r\n\n  GET k\nGET none\nHSCAN none 0\nCLIENT GETNAME"))
	assert.Equal(t, []string{"status OK", "status QUEUED", "1) number 1"}, run("MULTI\nDEL k\nEXEC"))
	assert.Equal(t, []string{"error ERR Protocol error: unbalanced quotes in request"}, run(`GET "k`))
	assert.Equal(t, []string{"status OK", "error the server closed the connection"}, run("QUIT\nPING\nPING"))

	long := post[[]outcome](t, s, "command", commandsQuery{"LRANGE long 0 -1"})[0]
	assert.Len(t, long.Lines, linesShown)
	assert.Equal(t, 1000-linesShown, long.Omitted)
	assert.Equal(t, 300-cellShown, long.Lines[0].More)
	assert.Contains(t, run(strings.Repeat("GET k\n", 4))[3], "max requests limit exceeded")
}

// In a bubble, since net/http lingers after a body that it does not read.
func TestBadRequestsNameTheCause(t *testing.T) { synctest.Test(t, sendBadRequests) }

func sendBadRequests(t *testing.T) {
	s := start(t)
	for _, c := range []struct{ route, body, want string }{
		{"evict", `{"id": "not base64!"}`, "base64"},
		{"evict", `{"id": "` + strings.Repeat("A", 2*longestQuestion), "too large"},
		{"evict", `{"id": "Z29uZQ=="}`, "no longer exists"},
		{"evict", `{"id": "Z29uZQ==", "nameSize": 70000}`, "name is over"},
		{"value", `{"from": "x"}`, "not the place of a row"},
		{"value", `{"offset": -1}`, "negative"},
		{"keys", `{"order": "colour"}`, "cannot be sorted"},
		{"command", `{"text": "` + strings.Repeat(`PING\n`, mostCommands+1) + `"}`, "at most"},
		{"command", `{"text": "BLPOP jobs 0"}`, "no reply came within a minute"},
		{"lessons/stall", "", "no such lesson"},
	} {
		_, reply := ask(t, s, s.Token(), "POST "+api+c.route, c.body)
		assert.Contains(t, reply, c.want)
	}
}

func TestPagesShareOneRecordingUntilTheyAllLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t)
		next := func(last frame) (f frame, keys []string) {
			_, reply := ask(t, s, s.Token(), fmt.Sprintf("GET %stimeline?recording=%s&since=%d", api, last.Recording, last.Length), "")
			require.NoError(t, json.Unmarshal([]byte(reply), &f))
			for _, lane := range f.Lanes {
				for _, span := range lane.Spans {
					keys = append(keys, span.Key)
				}
			}
			return f, keys
		}
		f, _ := next(frame{})
		require.NoError(t, s.Set("\xff", "v"))
		time.Sleep(linger / 2)
		f, keys := next(f)
		assert.Equal(t, []string{`\xff`}, keys)
		time.Sleep(linger - time.Second)
		_, keys = next(f)
		assert.Empty(t, keys, "a span is sent once")
		_, keys = next(frame{})
		assert.Equal(t, []string{`\xff`}, keys, "a new page sees the past")

		time.Sleep(linger + time.Second)
		later, keys := next(f)
		assert.NotEqual(t, f.Recording, later.Recording)
		assert.Empty(t, keys)
	})
}

func TestLessonsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queue
		assert.Equal(t, []int{0, 1, 2, 3}, []int{q.enter("a"), q.enter("b"), q.enter("gone"), q.enter("c")})
		q.leave()
		time.Sleep(ticketLife)
		assert.Equal(t, []int{2, 0, 2}, []int{q.enter("c"), q.enter("b"), q.enter("c")})
		time.Sleep(time.Second)
		assert.Equal(t, 1, q.enter("c"))
	})
}

func TestWorkEndsWhenThePageLeaves(t *testing.T) {
	for path, body := range map[string]string{"command": `{"text": "BLPOP jobs 0"}`, "lessons/lesson-locks": ""} {
		entered, left := make(chan struct{}), make(chan struct{})
		s := server.RunT(t, server.WithConsole(func(s *server.Server) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer close(left)
				close(entered)
				Handler(s).ServeHTTP(w, r)
			})
		}))
		ctx, leave := context.WithCancel(t.Context())
		go func() {
			<-entered
			leave()
		}()
		if response, err := open(ctx, s, s.Token(), "POST "+api+path, body); err == nil {
			require.NoError(t, response.Body.Close())
		}
		<-left
		assert.Zero(t, s.Footprint().Keys, "a lesson never touches the user's server")
	}
}

func TestTheRootPointsToTheConsole(t *testing.T) {
	s := start(t)
	for accept, want := range map[string]int{"text/html,*/*": http.StatusOK, "*/*": http.StatusUnauthorized} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://fakestash/", nil)
		require.NoError(t, err)
		request.Header.Set("Accept", accept)
		response, err := s.HTTPClient().Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode)
		assert.Contains(t, response.Request.URL.Path+response.Header.Get("Link"), home)
	}
}
