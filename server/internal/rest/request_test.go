package rest_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const okResult = `{"result":"OK"}`

// https://github.com/hiett/serverless-redis-http/issues/37
func TestCommandsInThePath(t *testing.T) {
	c := start(t)
	c.ok("GET /set/tree/oak", "", okResult)
	c.with("Authorization", "").ok("GET /get/tree?_token="+c.Token(), "", `{"result":"oak"}`)
	c.ok("POST /set/doc?EX=900&_token="+c.Token(), `{"a":1}`, okResult)
	c.ok("GET /GET/doc", "", `{"result":"{\"a\":1}"}`)
	c.ok("GET /persist/doc", "", `{"result":1}`)
	c.ok("PUT /set/doc?NX", "other", `{"result":null}`)
	c.ok("HEAD /get/doc", "", "")
	c.fails("GET /get/doc?a=%zz", "", 400, "ERR failed to parse the query")
}

func TestArgumentsInTheURL(t *testing.T) {
	c := start(t)
	for target, want := range map[string][]any{
		"/rpush/l/a%2Fb/c+d/%20":     {"a/b", "c+d", " "},
		"/rpush/l/{a}%2Fb":           {"{a}/b"},
		"/rpush/l/../././/x":         {"..", ".", ".", "", "x"},
		"/rpush/l/100%25/%2525":      {"100%", "%25"},
		"/rpush/l/%ff%00/é":          {"\xff\x00", "é"},
		"/rpush/l/a/":                {"a"},
		"/rpush/l/a//":               {"a", ""},
		"/rpush/l/":                  {""},
		"//rpush/l/a":                {"a"},
		"/rpush/l?z=1&a&&m=&q=a=b+c": {"z", "1", "a", "m", "", "q", "a=b c"},
	} {
		assert.Equal(t, http.StatusOK, c.send("GET "+target, "").status, target)
		assert.Equal(t, want, c.do("LRANGE", "l", 0, -1), target)
		c.do("DEL", "l")
	}
	c.ok("POST /set/k/", "\uFEFF\xff\r\n", okResult)
	assert.Equal(t, "\uFEFF\xff\r\n", c.do("GET", "k"), "a raw body is kept as it is")
}

func TestArgumentsInJSON(t *testing.T) {
	c := start(t)
	c.ok("POST /", "\uFEFF [\r\n\"RPUSH\",\t\"l\", 18446744073709551615, -1.50e3, true, false, \"\\ud83d\\ude00\\ud83d\\/\xff\"]\r\n", `{"result":5}`)
	assert.Equal(t, []any{"18446744073709551615", "-1.50e3", "true", "false", "😀\uFFFD/\uFFFD"}, c.do("LRANGE", "l", 0, -1))
}

func TestMalformedBodiesChangeNothing(t *testing.T) {
	c := start(t)
	for body, want := range map[string]string{
		``:                 "EOF",
		`{"SET":"k"}`:      "expected JSON array",
		"\xff\xfe[\x00":    "expected JSON array in UTF-8, but the body is UTF-16",
		`[]`:               "ERR empty command",
		`["SET","k",null]`: "ERR null args are not supported",
		`["SET","k",[1]]`:  `ERR unsupported arg type: \"[\": json.Delim`,
		`["SET","k",{}]`:   `ERR unsupported arg type: \"{\": json.Delim`,
		`["SET","k","v"`:   "ERR failed to parse command: expected ',' or ']' at byte 15, found the end",
		`["SET","k",1]x`:   "ERR failed to parse command: expected the end at byte 14, found 'x'",
		`['SET','k',1]`:    "ERR failed to parse command: expected a string in double quotes",
	} {
		c.fails("POST /", body, 400, want)
	}
	for _, line := range []string{"POST /pipeline", "POST /multi-exec"} {
		for _, tail := range []string{``, `,`, `,]`, `,"GET"]`, `,["GET",k]]`, `,["GET",[]]]`, `]]`} {
			c.fails(line, `[["SET","k","v"]`+tail, 400, "ERR ")
		}
		c.fails(line, `[]`, 400, "ERR empty command")
	}
	assert.Zero(t, c.do("DBSIZE"))
}

func TestPipeline(t *testing.T) {
	c := start(t)
	c.ok("POST /pipeline/", `[["SET","n",1],["GET",null],[],["MULTI"],["INCR","n"]]`, `[{"result":"OK"},`+
		`{"error":"ERR null args are not supported"},{"error":"ERR empty command"},`+
		`{"error":"ERR Command \"MULTI\" is not allowed in REST or it has a special context path"},{"result":2}]`)
}

// https://github.com/upstash/redis-js/issues/720
func TestTransaction(t *testing.T) {
	c := start(t)
	c.ok("POST /multi-exec", `[["SET","n","x"],["INCR","n"],["APPEND","n","y"]]`,
		`[{"result":"OK"},{"error":"ERR value is not an integer or out of range"},{"result":2}]`)
	for _, bad := range []string{`["GET"]`, `["SORT","l"]`, `["GET",null]`, `[]`, `["EXEC"]`, `["DISCARD"]`, `["WATCH","n"]`} {
		c.fails("POST /multi-exec", `[["DEL","n"],`+bad+`]`, 400, "ERR ")
	}
	assert.Equal(t, "xy", c.do("GET", "n"))
}

func TestRefusals(t *testing.T) {
	c := start(t)
	for _, command := range []string{
		`"WATCH","n"`, `"UNWATCH"`, `"AUTH","x"`, `"HELLO",3`, `"RESET"`, `"CLIENT","ID"`, `"QUIT"`, `"MONITOR"`,
		`"SUBSCRIBE","c"`, `"BLPOP","l",0`, `"XREAD","BLOCK",0,"STREAMS","s","$"`,
	} {
		name, _, _ := strings.Cut(command[1:], `"`)
		c.fails("POST /", "["+command+"]", 400, `ERR Command \"`+name+`\" is not allowed in REST`)
	}
	c.fails("GET /slowlog", "", 400, "ERR Command is not available: 'SLOWLOG'")
	c.fails("GET /select/3", "", 400, "ERR Only 0th database")
	assert.Contains(t, c.send("POST /", `["EVAL","error('x')",0]`).body, `\nstack traceback:\n\t`)

	got := c.send("DELETE /set/k/v", "")
	assert.Equal(t, http.StatusMethodNotAllowed, got.status)
	assert.Empty(t, got.body)
	assert.Zero(t, c.do("DBSIZE"))
}

// https://github.com/hiett/serverless-redis-http/issues/7
func TestBase64(t *testing.T) {
	c := start(t).with("upstash-ENCODING", "Base64")
	c.ok("POST /", `["MSET","fruit","plum","word","OK"]`, okResult)
	c.ok("POST /", `["GET","fruit"]`, `{"result":"cGx1bQ=="}`)
	for _, line := range []string{"POST /pipeline", "POST /multi-exec"} {
		c.ok(line, `[["MGET","word","none"],["GET","word"],["STRLEN","fruit"],["LPOP","fruit"],["SET","k",""],["GET","k"],`+
			`["PING"],["EVAL","return {{{ok='OK'}},{}}",0],["LPOP","none",1]]`,
			`[{"result":["T0s=",null]},{"result":"T0s="},{"result":4},`+
				`{"error":"WRONGTYPE Operation against a key holding the wrong kind of value"},{"result":"OK"},{"result":""},`+
				`{"result":"UE9ORw=="},{"result":[["T0s="],[]]},{"result":null}]`)
	}
}

func TestRESP2Format(t *testing.T) {
	c := start(t).with("Upstash-Response-Format", "resp2")
	c.ok("POST /pipeline", `[["SET","k","v"],[],["MGET","k"]]`, "+OK\r\n-ERR empty command\r\n*1\r\n$1\r\nv\r\n")
	c.ok("POST /multi-exec", `[["GET","k"]]`, `[{"result":"v"}]`)
	got := c.send("GET /incr/k", "")
	assert.Equal(t, http.StatusBadRequest, got.status)
	assert.Equal(t, "-ERR value is not an integer or out of range\r\n", got.body)
	assert.Equal(t, "application/octet-stream", got.header.Get("Content-Type"))
	c.with("Upstash-Encoding", "base64").fails("GET /del/k", "", 400, "ERR Upstash-Encoding")
	c.with("Upstash-Response-Format", "resp3").fails("GET /del/k", "", 400, "ERR Upstash-Response-Format")
	assert.Equal(t, "v", c.do("GET", "k"))
}

func TestAnswersInParts(t *testing.T) {
	c := start(t)
	value := strings.Repeat("é😀\x00\"\\\n\xf0\x9f<", 40_000) + strings.Repeat("x", 600_001)
	c.ok("POST /set/k", value, okResult)
	for encoding, want := range map[string]string{"": string([]rune(value)), "base64": base64.StdEncoding.EncodeToString([]byte(value))} {
		var items []struct{ Result string }
		got := c.with("Upstash-Encoding", encoding).send("POST /pipeline", `[["GET","k"],["GET","k"]]`)
		require.NoError(t, json.Unmarshal([]byte(got.body), &items))
		assert.True(t, len(items) == 2 && items[0].Result == want && items[1].Result == want, encoding)
	}
}

func TestTokens(t *testing.T) {
	c := start(t)
	for _, wrong := range []string{"", "Bearer", "Bearer wrong", "Basic " + c.Token()} {
		for _, line := range []string{"GET /set/k/v", "POST /pipeline", "POST /monitor"} {
			c.with("Authorization", wrong).fails(line, "", 401, "WRONGPASS invalid or missing auth token. See https://")
		}
	}
	c.fails("GET /set/k/v?_token=wrong", "", 401, "WRONGPASS")
	for _, right := range []string{c.Token(), "bearer  " + c.Token()} {
		c.with("Authorization", right).ok("GET /dbsize", "", `{"result":0}`)
	}
}

func TestTheTokenIsCheckedBeforeTheBodyIsRead(t *testing.T) {
	endless, writer := io.Pipe()
	defer writer.Close()
	got := start(t).with("Authorization", "wrong").with("Expect", "100-continue").upload("POST /", endless)
	assert.Equal(t, http.StatusUnauthorized, got.status)
}

// https://github.com/upstash/ratelimit-js/issues/18
func TestReadOnlyToken(t *testing.T) {
	c := start(t)
	c = c.with("Authorization", "Bearer "+c.ReadOnlyToken())
	denied := func(name string) string {
		return `,{"error":"NOPERM this user has no permissions to run the '` + name + `' command or its subcommand"}`
	}
	c.ok("POST /pipeline", `[["GET","k"],["SET","k","v"],["EVAL","return 1",0],["KEYS","*"]]`,
		`[{"result":null}`+denied("set")+denied("eval")+denied("keys")+`]`)
	c.ok("POST /multi-exec", `[["GET","k"]]`, `[{"result":null}]`)
	c.fails("POST /multi-exec", `[["SET","k","v"]]`, 400, "NOPERM")
	c.fails("GET /set/k/v", "", 400, "NOPERM")
	c.fails("POST /monitor", "", 400, "NOPERM")
	assert.Zero(t, c.do("DBSIZE"))
}

func TestACLToken(t *testing.T) {
	c := start(t)
	password := c.do("ACL", "GENTOKEN", "ann").(string)
	c.do("ACL", "SETUSER", "ann", "on", ">"+password, "~cart:*", "+@string", "+subscribe")
	c = c.with("Authorization", "Bearer "+c.do("ACL", "RESTTOKEN", "ann", password).(string))
	c.ok("GET /set/cart:1/v", "", okResult)
	c.fails("GET /get/secret", "", 400, "NOPERM")
	c.fails("POST /subscribe/secret", "", 400, "NOPERM")
	c.do("ACL", "DELUSER", "ann")
	c.fails("GET /get/cart:1", "", 401, "WRONGPASS")
}

func TestSyncTokenChangesWithEveryWrite(t *testing.T) {
	c := start(t).with("Upstash-Sync-Token", "made up")
	seen := map[string]bool{"": true}
	for _, request := range [][2]string{
		{"GET /get/k"},
		{"GET /set/k/v"},
		{"GET /set/k/v"},
		{"POST /pipeline", `[["GET","k"]]`},
		{"POST /multi-exec", `[["GET","k"]]`},
		{"POST /", `["EVAL","return redis.call('DEL','k')",0]`},
		{"GET /flushall"},
	} {
		token := c.send(request[0], request[1]).header.Get("Upstash-Sync-Token")
		assert.False(t, seen[token], "%s gave %q", request, token)
		seen[token] = true
	}
}

func TestCORS(t *testing.T) {
	const origin = "https://app.example"
	c := start(t).with("Origin", origin)
	anonymous := c.with("Authorization", "")
	preflight := anonymous.with("Access-Control-Request-Headers", "authorization,upstash-encoding").send("OPTIONS /pipeline", "")
	assert.Equal(t, http.StatusOK, preflight.status)
	assert.Equal(t, "authorization,upstash-encoding", preflight.header.Get("Access-Control-Allow-Headers"))
	for _, got := range []answer{preflight, c.send("GET /ping", ""), anonymous.send("GET /ping", "")} {
		assert.Equal(t, origin, got.header.Get("Access-Control-Allow-Origin"))
		assert.Equal(t, "true", got.header.Get("Access-Control-Allow-Credentials"))
		assert.Equal(t, "Upstash-Sync-Token", got.header.Get("Access-Control-Expose-Headers"))
	}
}
