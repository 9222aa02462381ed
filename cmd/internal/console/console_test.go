package console

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		for _, route := range []string{"GET timeline", "GET overview", "POST evict", "GET lessons", "POST lessons/lesson-locks"} {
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

func TestAnyListedKeyCanBeEvicted(t *testing.T) {
	for key, shown := range map[string]string{
		"": "", "\xff\x1b[2J": `\xff\x1b[2J`, strings.Repeat("k", 32<<10): strings.Repeat("k", nameShown) + "…",
	} {
		s := start(t)
		require.NoError(t, s.Set(key, "v"))
		row := func() keyRow {
			var o overview
			_, reply := ask(t, s, s.Token(), "GET "+api+"overview", "")
			require.NoError(t, json.Unmarshal([]byte(reply), &o))
			require.Len(t, o.Keys, 1)
			return o.Keys[0]
		}
		before := row()
		assert.Equal(t, shown, before.Key)
		assert.False(t, before.Cold)
		status, _ := ask(t, s, s.Token(), "POST "+api+"evict", *before.ID)
		assert.Equal(t, http.StatusNoContent, status)
		assert.True(t, row().Cold)
	}
}

// In a bubble, since net/http lingers after a body that it does not read.
func TestBadRequestsNameTheCause(t *testing.T) { synctest.Test(t, sendBadRequests) }

func sendBadRequests(t *testing.T) {
	s := start(t)
	for _, c := range []struct{ route, body, want string }{
		{"evict", "not base64!", "base64"},
		{"evict", strings.Repeat("A", 3*longestID), "too large"},
		{"evict", "Z29uZQ==", "no longer exists"},
		{"lessons/stall", "", "no such lesson"},
	} {
		status, reply := ask(t, s, s.Token(), "POST "+api+c.route, c.body)
		assert.GreaterOrEqual(t, status, http.StatusBadRequest)
		assert.Contains(t, reply, c.want)
	}
}

// The bubble fails the test if a goroutine outlives the server.
func TestTimelineSendsEachSpanOnceAndEndsWithTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t)
		response, err := open(t.Context(), s, s.Token(), "GET "+api+"timeline", "")
		require.NoError(t, err)
		defer response.Body.Close()
		time.Sleep(time.Millisecond)
		require.NoError(t, s.Set("\xff", "v"))
		time.Sleep(5 * frameEvery)
		require.NoError(t, s.Close())

		var keys []string
		var frame server.Timeline
		for frames := json.NewDecoder(response.Body); frames.Decode(&frame) == nil; {
			for _, lane := range frame.Lanes {
				for _, span := range lane.Spans {
					keys = append(keys, span.Key)
				}
			}
		}
		assert.Equal(t, []string{`\xff`}, keys)
	})
}

func TestWorkEndsWhenThePageLeaves(t *testing.T) {
	for _, route := range []string{"GET " + api + "timeline", "POST " + api + "lessons/lesson-locks"} {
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
		if response, err := open(ctx, s, s.Token(), route, ""); err == nil {
			require.NoError(t, response.Body.Close())
		}
		<-left
		assert.Zero(t, s.Usage().Commands, "a lesson never touches the user's server")
	}
}
