package format1

import "github.com/fakestash/fakestash/store/codec"

// Record is all that one command, transaction or script changed under its locks.
type Record struct {
	Time  int64 // in Unix milliseconds, at which every step ran
	Steps []Step
}

// Step is a [Command], [Discard], [ExpiredFields], [Clock] or [Users].
type Step interface{ step() }

// Command is a write. A script or transaction is recorded by its writes.
//
// Every command made a change, though it may then have failed, with one exception:
// once an XREADGROUP had blocked, each later attempt was recorded, even one that
// found its group gone or was refused by the plan's limit on pending entries.
type Command struct {
	Seed        uint64 // of its random choices, or 0 if it made none
	StreamCount int64  // the entries that a read without COUNT returned, or 0 for all
	Args        [][]byte
}

// Discard is the deletion of a key that expired or was evicted.
type Discard struct{ Key string }

// ExpiredFields is the removal of those fields of a key that were due at the
// record's time. The checkpoint may have the key without them already.
type ExpiredFields struct{ Key string }

// Clock is how the clock was started, and where it has been moved since.
type Clock struct {
	Manual        bool
	Start, Offset int64 // in microseconds
}

// Users is every created user, as ACL LIST shows them.
type Users []string

func (Command) step()       {}
func (Discard) step()       {}
func (ExpiredFields) step() {}
func (Clock) step()         {}
func (Users) step()         {}

func parseRecord(data []byte) (Record, error) {
	r := codec.NewReader(string(data))
	record := Record{Time: r.Int()}
	for r.More() {
		record.Steps = append(record.Steps, readStep(r))
	}
	return record, r.Close()
}

func readStep(r *codec.Reader) Step {
	switch r.Uint() {
	case 1:
		return readCommand(r)
	case 2:
		return Discard{readString(r)}
	case 3:
		return ExpiredFields{readString(r)}
	case 4:
		return readClock(r)
	case 5:
		return Users(readStrings(r))
	}
	r.Fail()
	return nil
}

func readCommand(r *codec.Reader) Command {
	c := Command{Seed: r.Uint(), StreamCount: r.Int(), Args: make([][]byte, r.Count())}
	for i := range c.Args {
		c.Args[i] = []byte(r.String())
	}
	if len(c.Args) == 0 {
		r.Fail()
	}
	return c
}

func readClock(r *codec.Reader) Clock { return Clock{r.Int() != 0, r.Int(), r.Int()} }
