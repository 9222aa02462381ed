package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/redcon"
)

const (
	commandPatience = time.Minute
	mostCommands    = 100
)

type commandsQuery struct{ Text string }

// outcome is one command and its reply.
type outcome struct {
	Command string        `json:"command"`
	Lines   []replyLine   `json:"lines"`
	Omitted int           `json:"omitted"` // the number of lines left out
	Took    time.Duration `json:"took"`
}

// runCommands sends each line as a command, on one new connection. So they are
// billed, limited, reported and recorded as any client's are.
func (c *console) runCommands(ctx context.Context, q commandsQuery) (outcomes []outcome, err error) {
	commands := strings.FieldsFunc(q.Text, func(r rune) bool { return r == '\n' })
	if len(commands) > mostCommands {
		return nil, fmt.Errorf("The box runs at most %d commands at a time.", mostCommands)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, commandPatience, errors.New("no reply came within a minute"))
	defer cancel()
	conn, err := c.server.Dial(ctx, "", "")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // it may have been dropped already
	replies := bufio.NewReader(conn)
	exchange := func(command string, request []byte) (o outcome, connected bool) {
		o.Command = command
		began := time.Now()
		_, _ = conn.Write(request) // if the server has hung up, its last reply may say why
		err := o.read(replies, "", "", 0)
		o.Took = time.Since(began)
		if err != nil {
			o.Lines = append(o.Lines, replyLine{Kind: "error", Text: spell(whyNoReply(ctx, err))})
		}
		return o, err == nil
	}

	hello, _ := exchange("(connecting)", redcon.AppendAny(nil, []string{"HELLO", "2", "AUTH", "default", c.server.Token(), "SETNAME", "console"}))
	if hello.Lines[0].Kind == "error" {
		return []outcome{hello}, nil
	}
	outcomes = []outcome{}
	for _, command := range commands {
		command = strings.TrimSpace(command)
		if command == "" {
			continue
		}
		// The server splits the words. After a space, even a line that starts with * is read as typed.
		o, connected := exchange(command, []byte(" "+command+"\r\n"))
		outcomes = append(outcomes, o)
		if !connected {
			break
		}
	}
	return outcomes, nil
}

func whyNoReply(ctx context.Context, err error) string {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx).Error()
	case errors.Is(err, io.EOF):
		return "the server closed the connection"
	}
	return err.Error()
}
