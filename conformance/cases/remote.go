package cases

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
)

var (
	// errAddress does not quote the address, which holds a password.
	errAddress  = errors.New("the address must look like rediss://default:PASSWORD@HOST:6379")
	errNotEmpty = errors.New("the database is not empty, and the cases would erase it: use a new database")

	someKeys = regexp.MustCompile(`\bkeys=[1-9]`)
)

// remote is someone's own database.
type remote struct {
	addr   string
	secure bool
	auth   []string
}

func parseRemote(address string) (remote, error) {
	u, err := url.Parse(strings.Trim(address, " \t\r\n\"'"))
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" || strings.Trim(u.Path, "/0") != "" {
		return remote{}, errAddress
	}
	r := remote{addr: u.Host, secure: u.Scheme == "rediss"}
	if u.Port() == "" {
		r.addr = net.JoinHostPort(u.Hostname(), "6379")
	}
	if password, ok := u.User.Password(); ok {
		r.auth = []string{"AUTH", password}
		if user := u.User.Username(); user != "" {
			r.auth = []string{"AUTH", user, password}
		}
	}
	return r, nil
}

func (r remote) connect(protocol int) (*wire.Client, error) {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	dial := dialer.Dial
	if r.secure {
		dial = (&tls.Dialer{NetDialer: dialer}).Dial
	}
	conn, err := dial("tcp", r.addr)
	if err != nil {
		return nil, err
	}
	c, err := wire.NewClient(conn, 2)
	if err == nil && r.auth != nil {
		_, err = c.Call(r.auth...)
	}
	if err == nil {
		err = c.Speak(protocol)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return c, nil
}

// suitsRemote reports whether the case can run on a real database, and be cleaned up by a flush.
func (c *testCase) suitsRemote() bool {
	return c.own == "" && c.plan == limits.PayAsYouGo() && !c.touchesServer()
}

// borrow lends the database to use if it is empty, and empties it again afterwards.
func (r remote) borrow(use func(target)) (err error) {
	c, err := r.connect(2)
	if err != nil {
		return err
	}
	defer c.Close()
	size, err := c.Call("DBSIZE")
	if err != nil {
		return err
	}
	// The address may be that of a stock Redis, whose other databases FLUSHALL would erase.
	info, err := c.Call("INFO", "keyspace")
	if err != nil {
		return err
	}
	if size.Text != "0" || someKeys.MatchString(info.Text) {
		return errNotEmpty
	}
	defer func() { _, err = c.Call("FLUSHALL") }()
	use(target{connect: r.connect, wait: time.Sleep})
	return nil
}
