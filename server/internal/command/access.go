package command

// Access is what a command does with one of its keys.
type Access uint8

// The kinds of access. Those up to Read share the key's lock.
const (
	Peek    Access = iota // reads the type or TTL
	Read                  // reads the value
	Edit                  // changes the value, adding next to nothing
	Grow                  // changes or creates the value, and may add to it
	Replace               // stores a new value without looking at the old one
	Drop                  // deletes the key, or changes its TTL
	Watch                 // asks whether the key changes
)

// Exclusive reports whether the access needs the key's lock alone.
func (a Access) Exclusive() bool { return a > Read }

// NeedsValue reports whether a cold key must be reloaded first.
func (a Access) NeedsValue() bool { return a == Read || a == Edit || a == Grow }

// Adds reports whether the access is refused when the database is full.
func (a Access) Adds() bool { return a == Grow || a == Replace }

// Key is one key of a command.
type Key struct {
	Name   []byte
	Access Access
}

// keyFinder appends the keys among args, whose number fits the command's arity.
type keyFinder func(keys []Key, args [][]byte) []Key

// first finds one key, straight after the name.
func first(access Access) keyFinder { return at(1, access) }

// at finds one key at a position.
func at(pos int, access Access) keyFinder {
	return func(keys []Key, args [][]byte) []Key { return append(keys, Key{args[pos], access}) }
}

// span finds every step-th key from one position to another, where -1 is the last argument.
func span(from, to, step int, access Access) keyFinder {
	return func(keys []Key, args [][]byte) []Key {
		for i := from; i <= (to+len(args))%len(args); i += step {
			keys = append(keys, Key{args[i], access})
		}
		return keys
	}
}

// counted finds the keys whose number is at pos, and that follow it step apart.
func counted(pos, step int, access Access) keyFinder {
	return func(keys []Key, args [][]byte) []Key {
		n, err := parseInt(args[pos])
		if err != nil || n > int64((len(args)-pos-1)/step) {
			return keys
		}
		for i := range int(n) {
			keys = append(keys, Key{args[pos+1+i*step], access})
		}
		return keys
	}
}

// both finds the keys of a, then those of b.
func both(a, b keyFinder) keyFinder {
	return func(keys []Key, args [][]byte) []Key { return b(a(keys, args), args) }
}
