package wire

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

// patience bounds one exchange, so that a lost reply fails a test and does not hang it.
const patience = 20 * time.Second

// Client is one connection. It is not for concurrent use.
type Client struct {
	conn net.Conn
	in   *bufio.Reader
	out  []byte
}

// NewClient takes over conn and switches it to a protocol, 2 or 3.
func NewClient(conn net.Conn, protocol int) (*Client, error) {
	c := &Client{conn: conn, in: bufio.NewReader(conn)}
	if err := c.Speak(protocol); err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// Dial connects to a TCP address in a protocol, 2 or 3.
func Dial(addr string, protocol int) (*Client, error) {
	conn, err := net.DialTimeout("tcp", addr, patience)
	if err != nil {
		return nil, err
	}
	return NewClient(conn, protocol)
}

// Speak switches a connection that is still in RESP2 to a protocol, 2 or 3.
func (c *Client) Speak(protocol int) error {
	if protocol == 2 {
		return nil
	}
	_, err := c.Call("HELLO", strconv.Itoa(protocol))
	return err
}

// Close closes the connection.
func (c *Client) Close() error { return c.conn.Close() }

// Do sends a command and returns its reply. An error reply is a Value like any other.
func (c *Client) Do(args ...string) (Value, error) {
	if err := c.Send(args...); err != nil {
		return Value{}, err
	}
	return c.Receive()
}

// Call is Do for a command that must succeed: an error reply becomes an error.
func (c *Client) Call(args ...string) (Value, error) {
	v, err := c.Do(args...)
	if err == nil && v.Kind == Error {
		err = fmt.Errorf("%s: %s", args[0], v.Text)
	}
	return v, err
}

// Send sends a command without waiting for its reply.
func (c *Client) Send(args ...string) error {
	c.out = AppendCommand(c.out[:0], args...)
	if err := c.conn.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.conn.Write(c.out)
	return err
}

// Receive returns the next reply or pushed message.
func (c *Client) Receive() (Value, error) {
	// A pipe that its peer has closed refuses a deadline, yet replies may still be buffered.
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	return Read(c.in)
}

// AppendCommand appends the encoding of a command, for callers that build pipelines.
func AppendCommand(b []byte, args ...string) []byte {
	b = append(strconv.AppendInt(append(b, '*'), int64(len(args)), 10), "\r\n"...)
	for _, arg := range args {
		b = append(strconv.AppendInt(append(b, '$'), int64(len(arg)), 10), "\r\n"...)
		b = append(append(b, arg...), "\r\n"...)
	}
	return b
}

// Read decodes one reply.
func Read(in *bufio.Reader) (Value, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return Value{}, err
	}
	if len(line) < 3 || !strings.HasSuffix(line, "\r\n") {
		return Value{}, fmt.Errorf("malformed reply %q", line)
	}
	kind, text := Kind(line[0]), line[1:len(line)-2]
	n, err := strconv.ParseUint(text, 10, 30)
	switch {
	case strings.ContainsAny(line[:1], "+-:_,#("):
		return Value{Kind: kind, Text: text}, nil
	case kind == Bulk && text == "-1":
		return Value{Kind: Nil}, nil
	case kind == Array && text == "-1":
		return Value{Kind: NilArray}, nil
	case err == nil && (kind == Bulk || kind == Verbatim):
		return readText(in, kind, int(n))
	case err == nil && kind == Map:
		return readItems(in, kind, 2*int(n))
	case err == nil && (kind == Array || kind == Set || kind == Push):
		return readItems(in, kind, int(n))
	}
	return Value{}, fmt.Errorf("malformed reply %q", line)
}

func readText(in *bufio.Reader, kind Kind, n int) (Value, error) {
	text := make([]byte, n+2)
	if _, err := io.ReadFull(in, text); err != nil {
		return Value{}, err
	}
	if string(text[n:]) != "\r\n" {
		return Value{}, fmt.Errorf("malformed reply: a string runs past its %d bytes", n)
	}
	return Value{Kind: kind, Text: string(text[:n])}, nil
}

func readItems(in *bufio.Reader, kind Kind, n int) (Value, error) {
	v := Value{Kind: kind}
	for range n {
		item, err := Read(in)
		if err != nil {
			return Value{}, err
		}
		v.Items = append(v.Items, item)
	}
	return v, nil
}
