package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/fakestash/fakestash/server/internal/command"
)

var errNoAuth = errors.New("NOAUTH Authentication required")

// checkContext refuses a command that cannot be used where it was sent.
func (s *Session) checkContext(f *frame) error {
	spec := f.Spec
	switch {
	case s.kind == REST && (spec.Is(command.NoREST) && !spec.Is(command.Blocks) && !s.steering || spec.MayWait(f.Args)):
		name, _, _ := strings.Cut(spec.Name(), " ")
		return fmt.Errorf("ERR Command %q is not allowed in REST or it has a special context path", name)
	case s.kind == Direct && spec.Is(command.NoREST) && !spec.Is(command.Blocks) && !strings.HasPrefix(spec.Name(), "CLIENT "):
		return fmt.Errorf("ERR %s needs a connection: send it through a client on Dial", spec.Name())
	case s.tx.open && spec.Is(command.NoMulti):
		return errors.New("ERR Command not allowed inside a transaction")
	case !s.Out.RESP3 && !spec.Is(command.Subscribed) && s.Subscriber.Count() > 0:
		return fmt.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", spec.ACL.Name)
	}
	return nil
}

// RunSpecial runs a command that REST offers only through a path of its own:
// MULTI and EXEC, SUBSCRIBE, PSUBSCRIBE and MONITOR.
func (s *Session) RunSpecial(args [][]byte) error {
	s.steering = true
	defer func() { s.steering = false }()
	return s.Run(args)
}

func (s *Session) authorize(f *frame) error {
	user := s.User.Load()
	switch {
	case f.Spec.Is(command.NoAuth):
		return nil
	case user == nil:
		return errNoAuth
	case user.Deleted():
		s.Quitting = true
		return errNoAuth
	}
	if err := user.MayRun(f.Spec.ACL); err != nil {
		return err
	}
	for _, key := range f.keys {
		if err := user.MayAccess(key.Name); err != nil {
			return err
		}
	}
	return nil
}

// admit checks the limits that need no lock, and bills the command.
func (s *Session) admit(f *frame) error {
	meter, billed := &s.e.Meter, !f.Spec.Is(command.Unbilled)
	if billed {
		if err := s.plan.CheckMonth(meter.Commands.Load(), meter.Bandwidth.Load()); err != nil {
			return err
		}
	}
	if err := f.CheckReply(f.size); err != nil {
		return err
	}
	adds, err := s.checkKeys(f)
	if err == nil && (adds || f.Spec.Is(command.Scripted) && !f.Spec.Is(command.Reads)) {
		err = s.makeRoom()
	}
	if err != nil || !billed {
		return err
	}
	meter.Commands.Add(1)
	return s.throttle()
}

// checkKeys checks the keys' names, and reports whether the command may add data.
func (s *Session) checkKeys(f *frame) (adds bool, err error) {
	for _, key := range f.keys {
		if err := s.plan.CheckKey(int64(len(key.Name))); err != nil {
			return false, err
		}
		adds = adds || key.Access.Adds()
	}
	return adds, nil
}

// makeRoom refuses a write to a full database, or under Eviction deletes random
// keys until there is room, those with a TTL first.
func (s *Session) makeRoom() error {
	keys := &s.e.Keys
	for {
		full := s.plan.CheckData(keys.DataSize())
		if full == nil || !s.e.Eviction {
			return full
		}
		rng := rand.New(rand.NewPCG(s.e.nextSeed(), 0))
		victim, ok := keys.RandomVolatile(rng)
		if !ok {
			victim, ok = keys.Random(s.e.Clock.Now(), rng)
		}
		if !ok {
			return s.plan.CheckData(keys.DataSize())
		}
		key := []byte(victim)
		s.wantKey("(evict)", key)
		s.acquire()
		if s.discard(key, "evicted") {
			s.e.stats.evicted.Add(1)
		}
		if err := s.unlock(); err != nil {
			return err
		}
	}
}

// checkRecords refuses to grow a value that is over the record size, or by more
// than that size at once. The keys are locked.
func (s *Session) checkRecords(f *frame) error {
	limit := s.plan.RecordSize
	if limit == 0 || f.size <= limit && s.e.Keys.DataSize() <= limit {
		return nil
	}
	payload := f.size - int64(len(f.Args[0]))
	for _, key := range f.keys {
		payload -= int64(len(key.Name))
	}
	for _, key := range f.keys {
		if key.Access != command.Grow {
			continue
		}
		var size int64
		if e := s.e.Keys.Peek(key.Name); !e.Expired(f.Now) {
			size = e.Size
		}
		if payload > limit && size <= limit {
			size += payload
		}
		if err := s.plan.CheckRecord(size); err != nil {
			return err
		}
	}
	return nil
}
