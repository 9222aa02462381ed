package engine

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/resp"
)

var execSpec, _ = command.Lookup([][]byte{[]byte("EXEC")})

// argCost is the memory of a queued argument beyond its bytes.
const argCost = 32

// transaction is a session's state from WATCH or MULTI to EXEC.
type transaction struct {
	open   bool // between MULTI and EXEC
	failed bool // a command was refused, so EXEC will be
	drop   bool // a fault drops the client after EXEC
	global bool
	writes bool
	size   int64
	queue  [][][]byte
	keys   []command.Key // of the queue

	watched []string
	touched atomic.Bool // a watched key has changed; set by other sessions
}

// Multi implements [command.Engine].
func (s *Session) Multi() error {
	if s.tx.open {
		return errors.New("ERR MULTI calls can not be nested")
	}
	s.tx.open = true
	s.Queued.Store(0)
	return nil
}

// Discard implements [command.Engine].
func (s *Session) Discard() error {
	if !s.tx.open {
		return errors.New("ERR DISCARD without MULTI")
	}
	s.endTransaction()
	return nil
}

func (s *Session) endTransaction() {
	s.Unwatch()
	s.tx = transaction{}
	s.Queued.Store(-1)
}

func (s *Session) enqueue(f *frame, drop bool) error {
	tx := &s.tx
	if tx.size += f.size + argCost*int64(len(f.Args)); tx.size > resp.MaxSize {
		tx.failed, tx.queue, tx.keys = true, nil, nil
		return fmt.Errorf("ERR the transaction is larger than fakestash takes, which is %d bytes", resp.MaxSize)
	}
	if !tx.failed {
		args := cloneArgs(f.Args)
		tx.queue, tx.keys = append(tx.queue, args), f.Spec.AppendKeys(tx.keys, args)
	}
	tx.global = tx.global || f.Spec.Is(command.Global|command.Scripted)
	tx.writes = tx.writes || f.Spec.Is(command.Writes|command.Durable)
	tx.drop = tx.drop || drop
	s.Queued.Add(1)
	s.Out.Status("QUEUED")
	return nil
}

// cloneArgs copies a command into one block of memory.
func cloneArgs(args [][]byte) [][]byte {
	block, clone := bytes.Join(args, nil), make([][]byte, len(args))
	for i, arg := range args {
		clone[i], block = block[:len(arg):len(arg)], block[len(arg):]
	}
	return clone
}

// refuseExec ends the transaction if the refused command is its EXEC.
func (s *Session) refuseExec(f *frame, err error) error {
	if f.Spec != execSpec || !s.tx.open {
		return err
	}
	s.endTransaction()
	if len(f.Args) > 1 {
		return fmt.Errorf("EXECABORT Transaction discarded because of: %s", err.Error()[len("ERR "):])
	}
	return err
}

// transactionScope gives EXEC the watched and queued keys as its own.
func (s *Session) transactionScope(f *frame) scope {
	if !s.tx.open || s.tx.failed {
		return nothing
	}
	f.keys = append(f.keys[:0], s.tx.keys...)
	for _, key := range s.tx.watched {
		f.keys = append(f.keys, command.Key{Name: []byte(key), Access: command.Watch})
	}
	if s.tx.global {
		return everything
	}
	return keysOnly
}

// Exec implements [command.Engine].
func (s *Session) Exec() error {
	if !s.tx.open {
		return errors.New("ERR EXEC without MULTI")
	}
	queue, failed, touched := s.tx.queue, s.tx.failed, s.tx.touched.Load()
	s.endTransaction()
	switch {
	case failed:
		return errors.New("EXECABORT Transaction discarded because of previous errors.")
	case touched:
		s.Out.NullArray()
		return nil
	}
	s.Out.Array(len(queue))
	start, f := s.Out.Len(), s.current.nested()
	for _, args := range queue {
		from := s.Out.Begin(0)
		err := s.runQueued(f, args)
		if err == nil && f.Spec.Is(command.Subscribed) && f.Spec.Is(command.NoREST) { // not PING, whose reply is its own
			s.Subscriber.Drain(&s.Out)
		}
		if err == nil && s.Out.Len()-start > resp.MaxSize {
			s.Out.Rewind(from)
			err = fmt.Errorf("ERR the command ran, but its reply takes EXEC's past %d bytes", resp.MaxSize)
		}
		if err != nil {
			s.Out.Error(err.Error())
		}
		s.Out.End(from)
		s.account(f, err)
		f.forget()
	}
	return nil
}

func (s *Session) runQueued(f *frame, args [][]byte) error {
	s.begin(f, args, &s.Out)
	if err := s.lookUp(f); err != nil {
		return err
	}
	if err := s.authorize(f); err != nil { // the user's rules may have changed
		return err
	}
	if f.Spec.Is(command.Scripted) {
		if _, err := s.scriptScope(f); err != nil {
			return err
		}
	}
	if err := s.warmLocked(f.keys); err != nil {
		return err
	}
	return s.run(f)
}

// nested returns the frame for the commands that f runs.
func (f *frame) nested() *frame {
	if f.inner == nil {
		f.inner = &frame{Call: command.Call{Database: f.Database, Engine: f.Engine, Client: f.Client}}
	}
	return f.inner
}
