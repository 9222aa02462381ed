package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/resp"
)

// Run runs one command, and adds its reply to Out. If the reply is an error, Run
// returns it too. After [ErrDrop] there is no reply, and the transport must drop
// the client. args is not empty, and is not used after Run returns.
func (s *Session) Run(args [][]byte) error {
	s.plan = s.limits()
	f := &s.top
	s.begin(f, args, &s.Out)
	err := s.serve(f)
	s.finish(f, err)
	return err
}

// RefuseOversize answers a command that the transport measured but did not keep.
func (s *Session) RefuseOversize(oversize *resp.OversizeError) error {
	s.plan = s.limits()
	f := &s.top
	s.begin(f, nil, &s.Out)
	err := f.CheckReply(oversize.Size)
	if err == nil {
		err = oversize
	}
	s.tx.failed = s.tx.open
	s.finish(f, err)
	return err
}

// begin readies a frame for a command.
func (s *Session) begin(f *frame, args [][]byte, out *resp.Reply) {
	f.Spec, f.Args, f.Out, f.Plan, f.Notes = nil, args, out, s.plan, command.Notes{}
	f.MayBlock, f.keys, f.size, f.changes, f.seed = false, f.keys[:0], 0, 0, 0
	f.replyAt, f.replySize, f.replyElements = math.MaxInt, 0, 0
	for _, arg := range args {
		f.size += int64(len(arg))
	}
}

// serve takes a client's command from its name to its reply.
func (s *Session) serve(f *frame) (err error) {
	defer s.contain(&err)
	drop, err := s.accept(f)
	switch {
	case err != nil:
		s.tx.failed = s.tx.open
		if drop {
			return ErrDrop
		}
		return s.refuseExec(f, err)
	case s.tx.open && !f.Spec.Is(command.Unqueued):
		return s.enqueue(f, drop)
	}
	drop = drop || s.tx.drop && f.Spec == execSpec
	if s.Subscriber.Count() > 0 && s.kind == RESP {
		s.Subscriber.Drain(&s.Out) // a reply does not overtake earlier messages
	}
	f.MayBlock = s.kind != REST
	if err = s.execute(f); errors.Is(err, command.ErrBlocked) {
		err = s.block(f)
	}
	if drop {
		err = ErrDrop
	}
	if errors.Is(err, ErrDrop) {
		s.Out.Truncate(f.replyAt)
	}
	return err
}

// accept is the part of the path on which a refusal costs nothing. It reports
// whether a fault drops the client once the command has run.
func (s *Session) accept(f *frame) (drop bool, err error) {
	if err := s.lookUp(f); err != nil {
		return false, err
	}
	s.Last.Store(f.Spec)
	if err := s.checkContext(f); err != nil {
		return false, err
	}
	if err := s.authorize(f); err != nil || s.kind == Direct {
		return false, err
	}
	if drop, err = s.injectFault(f); err != nil {
		return false, err
	}
	return drop, s.admit(f)
}

func (s *Session) lookUp(f *frame) (err error) {
	if f.Spec, err = command.Lookup(f.Args); err == nil {
		f.keys = f.Spec.AppendKeys(f.keys, f.Args)
	}
	return err
}

// execute locks, runs and unlocks, and then serves those whom the command unblocked.
func (s *Session) execute(f *frame) error {
	err := s.lock(f)
	if err == nil {
		err = s.run(f)
	} else if f.Spec == execSpec {
		s.endTransaction()
	}
	if errors.Is(err, command.ErrBlocked) {
		s.enlist(f) // before unlocking, so that no write goes unseen
	} else {
		s.delist()
	}
	if failure := s.unlock(); failure != nil {
		s.delist()
		return errors.Join(ErrDrop, failure) // applied but not saved: neither OK nor an error is true
	}
	return err
}

// run calls the handler, with the locks held, and caps its reply. After an
// error, nothing has been written.
func (s *Session) run(f *frame) (err error) {
	limit := s.plan.RequestSize
	inScript := f.Out != &s.Out
	if inScript {
		limit = 0
	}
	outer, mark := s.current, f.Out.Begin(limit)
	s.current, f.Now, f.replyAt = f, s.now(), f.Out.Len()
	defer func() {
		if r := recover(); r != nil {
			err = panicError(r)
		}
		if f.changes > 0 || err == nil && f.Spec.Is(command.Durable) {
			s.journalCommand(f)
		}
		if err != nil {
			f.Out.Rewind(mark)
		}
		f.Out.End(mark)
		s.current = outer
	}()

	if err := s.checkRecords(f); err != nil {
		return err
	}
	s.show(f, inScript)
	if err := f.answer(limit); err != nil {
		return err
	}
	f.replySize, f.replyElements = f.Out.Size(mark), f.Out.Elements(mark)
	if f.Spec == execSpec || inScript && f.replySize <= resp.MaxSize {
		return nil // the cap binds each item of EXEC, and only a script's own reply
	}
	return f.CheckReply(f.replySize)
}

// trialSize is how much of a read's reply is stored before it is known to fit.
const trialSize = 64 << 20

// answer runs the handler. Under a high limit or none, a short read could fill
// the heap with a reply that is then refused. So a long reply is first only
// measured, and the read runs again if it fits.
func (f *frame) answer(limit int64) error {
	limit = min(cmp.Or(limit, resp.MaxSize), resp.MaxSize)
	if limit <= trialSize || !f.Spec.Is(command.Reads) || f.Spec.Is(command.Scripted) {
		return f.Run()
	}
	mark := f.Out.Begin(trialSize)
	err := f.Run()
	f.Out.End(mark)
	if size := f.Out.Size(mark); err != nil || size <= trialSize || size > limit {
		return err
	}
	f.Out.Rewind(mark)
	f.Notes = command.Notes{Rerun: true}
	return f.Run()
}

// show feeds MONITOR. A blocked command shows once.
func (s *Session) show(f *frame, inScript bool) {
	if !s.e.Hub.Monitored() || f.Spec.Is(command.Secret|command.Admin) || s.waiter != nil || s.kind == Direct {
		return
	}
	source := s.Addr
	if inScript {
		source = "lua"
	}
	s.e.Hub.Feed(s.micros, source, f.Args)
}

// finish writes the error, if any, and accounts for a client's command.
func (s *Session) finish(f *frame, err error) {
	if err != nil && !errors.Is(err, ErrDrop) {
		text := err.Error()
		s.Out.Error(text)
		f.replySize, f.replyElements = int64(len("-\r\n")+len(text)), 0
	}
	if s.kind == RESP && f.Spec != nil && f.Spec.Is(command.Subscribed) {
		s.Subscriber.Drain(&s.Out)
	}
	s.account(f, err)
	if s.kind != Direct {
		if f.Spec != nil && !f.Spec.Is(command.Unbilled) {
			s.e.Meter.Bandwidth.Add(f.size + f.replySize)
		}
		s.charge(f)
	}
	s.traceDone(f)
	if s.grew {
		s.grew = false
		s.e.Tier.Relieve()
	}
	f.forget()
}

// forget lets go of the request, whose buffer may be large.
func (f *frame) forget() {
	const keptKeys = 4 << 10
	if clear(f.keys); cap(f.keys) > keptKeys {
		f.keys = nil
	}
	f.Args, f.Notes.Wait.Keys, f.declared = nil, nil, declaredKeys{}
}

// contain turns a panic on the path into an error, and lets go of what the command held.
func (s *Session) contain(err *error) {
	if r := recover(); r != nil {
		*err = panicError(r)
		s.delist()
		_ = s.unlock() // the panic is the error to report
	}
}

func panicError(r any) error { return fmt.Errorf("ERR internal error in fakestash: %v", r) }
