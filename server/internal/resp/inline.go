package resp

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
)

const (
	errLong   = ProtocolError("too big inline request")
	errQuotes = ProtocolError("unbalanced quotes in request")
	errHTTP   = ProtocolError("this port speaks RESP, not HTTP: send REST requests to the HTTP port")
	errTLS    = ProtocolError("this port does not speak TLS: use redis://, or start the server with --tls")

	maxLine      = 64 << 10
	tlsHandshake = 0x16
)

// A web page can make a browser send HTTP to a loopback port, with commands in its body.
var httpLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(POST |Host:|(GET|HEAD|PUT|PATCH|DELETE|OPTIONS|CONNECT|PRI) \S+ HTTP/\d)`)
})

// inline reads a command as typed into telnet.
func (r *Reader) inline() error {
	if r.buf[r.pos] == tlsHandshake {
		return errTLS
	}
	line, err := r.line()
	if err != nil {
		return err
	}
	if httpLine().Match(line) {
		return errHTTP
	}
	for {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		if len(line) == 0 {
			return nil
		}
		var word []byte
		word, line, err = CutWord(line)
		if err != nil {
			return err
		}
		r.args = append(r.args, word)
	}
}

// line reads up to LF or CRLF.
func (r *Reader) line() ([]byte, error) {
	for searched := 0; ; {
		if i := bytes.IndexByte(r.buf[r.pos+searched:r.end], '\n'); i >= 0 && searched+i <= maxLine {
			line := r.buf[r.pos : r.pos+searched+i]
			r.pos += len(line) + 1
			if n := len(line); n > 0 && line[n-1] == '\r' {
				line = line[:n-1]
			}
			return line, nil
		}
		searched = r.end - r.pos
		if searched > maxLine {
			return nil, errLong
		}
		if err := r.fill(1); err != nil {
			return nil, err
		}
	}
}

// CutWord returns the first word of line, unquoted in place, and the rest.
func CutWord(line []byte) (word, rest []byte, err error) {
	word = line[:0]
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && isSpace(c):
			return word[:len(word):len(word)], line[i:], nil
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			if i+1 < len(line) && !isSpace(line[i+1]) {
				return nil, nil, errQuotes
			}
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == '"' || quote == '\'' && line[i+1] == '\''):
			b, width := unescape(line[i+1:])
			word, i = append(word, b), i+width
		default:
			word = append(word, c)
		}
	}
	if quote != 0 {
		return nil, nil, errQuotes
	}
	return word[:len(word):len(word)], nil, nil
}

// unescape decodes what follows a backslash.
func unescape(text []byte) (b byte, width int) {
	if len(text) >= 3 && text[0] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[1:3]); err == nil {
			return decoded[0], 3
		}
	}
	if i := strings.IndexByte("nrtba", text[0]); i >= 0 {
		return "\n\r\t\b\a"[i], 1
	}
	return text[0], 1
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
