package rest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/internal/jsontext"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/session"
	"github.com/fakestash/fakestash/store/dense"
)

const (
	// flushSize is how much of an answer is held before it starts to go out.
	flushSize = 256 << 10
	// writeTimeout is how long a client may take over one such part.
	writeTimeout = time.Minute
	// measuredByHTTP is a size up to which net/http adds a Content-Length itself, which is cheaper than setting it here.
	measuredByHTTP = 1 << 10

	syncTokenHeader = "Upstash-Sync-Token"
)

var jsonType, binaryType = []string{"application/json; charset=utf-8"}, []string{"application/octet-stream"}

// output writes the answer to a request: whole if it is small, and otherwise in parts.
type output struct {
	exchange *exchange
	to       http.ResponseWriter
	buf      []byte
	base64   bool
	resp2    bool
	status   int  // 0 is 200
	started  bool // the status has been sent
}

// negotiate takes the format that the request's headers ask for.
func (o *output) negotiate(header http.Header, transaction bool) error {
	encoded := strings.EqualFold(header.Get("Upstash-Encoding"), "base64")
	switch format := header.Get("Upstash-Response-Format"); {
	case format == "" || strings.EqualFold(format, "json") || transaction:
		o.base64 = encoded
	case !strings.EqualFold(format, "resp2"):
		return fmt.Errorf("ERR Upstash-Response-Format must be json or resp2, not %.64q", format)
	case encoded:
		return errors.New("ERR Upstash-Encoding: base64 cannot be used with Upstash-Response-Format: resp2")
	default:
		o.resp2 = true
	}
	return nil
}

// item starts item i of a pipeline's or transaction's answer.
func (o *output) item(i int) {
	switch {
	case o.resp2:
	case i == 0:
		o.buf = append(o.buf, '[')
	default:
		o.buf = append(o.buf, ',')
	}
}

func (o *output) endItems() {
	if !o.resp2 {
		o.buf = append(o.buf, ']')
	}
}

func (o *output) error(text string) {
	if o.resp2 {
		o.write(redcon.AppendError(nil, text))
		return
	}
	o.buf = append(o.buf, `{"error":`...)
	o.quote([]byte(text))
	o.buf = append(o.buf, '}')
}

// reply writes the first of some RESP2 replies, and returns the others.
func (o *output) reply(replies []byte) (rest []byte) {
	if o.resp2 {
		o.write(replies) // there is only one: a transaction's are always JSON
		return nil
	}
	if replies[0] == redcon.Error {
		return o.value(replies)
	}
	o.buf = append(o.buf, `{"result":`...)
	rest, plainOK := bytes.CutPrefix(replies, []byte("+OK\r\n"))
	if plainOK {
		o.buf = append(o.buf, `"OK"`...) // even under base64
	} else {
		rest = o.value(replies)
	}
	o.buf = append(o.buf, '}')
	return rest
}

// value writes the first of some RESP2 values as JSON, and returns the others.
func (o *output) value(values []byte) (rest []byte) {
	o.flushIfFull()
	var e resp.Element
	rest = e.Read(values)
	switch {
	case e.Null():
		o.buf = append(o.buf, "null"...)
	case e.Kind == redcon.Array:
		return o.array(e.N, rest)
	case e.Kind == redcon.Integer:
		o.buf = append(o.buf, e.Text...)
	case e.Kind == redcon.Error:
		o.error(string(e.Text))
	case o.base64:
		o.encode(e.Text)
	default:
		o.quote(e.Text)
	}
	return rest
}

func (o *output) array(n int64, values []byte) (rest []byte) {
	o.buf = append(o.buf, '[')
	for i := range n {
		if i > 0 {
			o.buf = append(o.buf, ',')
		}
		values = o.value(values)
	}
	o.buf = append(o.buf, ']')
	return values
}

// quote writes a JSON string, with U+FFFD for each byte of invalid UTF-8.
func (o *output) quote(text []byte) {
	o.buf = append(o.buf, '"')
	for len(text) > 0 {
		plain, escape, rest := jsontext.Unicode.Cut(dense.View(text))
		o.write(text[:len(plain)])
		o.buf = append(o.buf, escape...)
		text = text[len(text)-len(rest):]
	}
	o.buf = append(o.buf, '"')
}

func (o *output) encode(text []byte) {
	o.buf = append(o.buf, '"')
	for part := range slices.Chunk(text, flushSize/4*3) { // whole groups of three need no padding
		o.flushIfFull()
		o.buf = base64.StdEncoding.AppendEncode(o.buf, part)
	}
	o.buf = append(o.buf, '"')
}

func (o *output) write(p []byte) {
	for ; len(p) > flushSize; p = p[flushSize:] {
		o.write(p[:flushSize])
	}
	o.flushIfFull()
	o.buf = append(o.buf, p...)
}

func (o *output) flushIfFull() {
	if len(o.buf) >= flushSize {
		o.send()
	}
}

// finish sends the rest of the answer.
func (o *output) finish() {
	if !o.started && len(o.buf) > measuredByHTTP {
		o.to.Header()["Content-Length"] = []string{strconv.Itoa(len(o.buf))}
	}
	o.send()
}

// fail answers with err alone. If it is too late for that, it drops the client,
// who must not take a part of an answer for the whole.
func (o *output) fail(err error) {
	if o.started || errors.Is(err, session.ErrDrop) {
		panic(http.ErrAbortHandler)
	}
	o.buf = o.buf[:0]
	o.status = status(err, o.exchange.service.Plan())
	o.error(err.Error())
	o.finish()
}

// send sends what is held, when its modelled time has come.
func (o *output) send() {
	x := o.exchange
	if x.session != nil {
		x.session.Pace.Depart()
	}
	if o.started || len(o.buf) >= flushSize {
		// Each part gets a new deadline, since a command may have stalled since the last.
		// If setting it fails, so does Write.
		_ = http.NewResponseController(o.to).SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	if !o.started {
		o.started = true
		header := o.to.Header()
		header["Content-Type"] = jsonType
		if o.resp2 {
			header["Content-Type"] = binaryType
		}
		if x.session != nil {
			header[syncTokenHeader] = []string{strconv.FormatInt(x.service.Writes()+x.batches.Load(), 32)}
		}
		o.to.WriteHeader(cmp.Or(o.status, http.StatusOK))
	}
	if _, err := o.to.Write(o.buf); err != nil && !errors.Is(err, http.ErrBodyNotAllowed) {
		panic(http.ErrAbortHandler)
	}
	o.buf = o.buf[:0]
}
