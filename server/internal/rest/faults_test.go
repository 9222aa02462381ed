package rest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// breaks checks that a request gets no whole answer.
func (c client) breaks(line, body string) {
	c.t.Helper()
	response, err := c.open(line, strings.NewReader(body))
	if err == nil {
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
	}
	require.Error(c.t, err, line)
}

func TestAnInjectedStatusAnswersTheWholeRequest(t *testing.T) {
	c := start(t)
	c.On("GET", "down").HTTPStatus(http.StatusBadGateway)
	c.fails("GET /get/down", "", 502, "")
	c.fails("POST /pipeline", `[["GET","up"],["GET","down"]]`, 502, "")
	c.fails("POST /multi-exec", `[["SET","k","v"],["GET","down"]]`, 502, "")
	assert.Zero(t, c.do("DBSIZE"))

	c.do("SET", "big", strings.Repeat("x", 1e6))
	c.breaks("POST /pipeline", `[["GET","big"],["GET","down"]]`)
}

func TestAnInjectedDropLeavesNoAnswer(t *testing.T) {
	c := start(t)
	c.On("INCR", "n").DropAfter()
	c.breaks("POST /", `["INCR","n"]`)
	c.breaks("POST /pipeline", `[["INCR","n"],["DEL","n"]]`)
	c.breaks("POST /multi-exec", `[["INCR","n"]]`)
	c.ok("GET /get/n", "", `{"result":"3"}`)
}
