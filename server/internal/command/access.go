package command

import "github.com/fakestash/fakestash/store"

// The table's rows say what a command does with each key in the store's terms.
type (
	Key    = store.Key
	Access = store.Access
)

// The kinds of access.
const (
	Peek    = store.Peek
	Read    = store.Read
	Edit    = store.Edit
	Grow    = store.Grow
	Replace = store.Replace
	Drop    = store.Drop
	Watch   = store.Watch
)

// keyFinder appends the keys among args, whose number fits the command's arity.
type keyFinder func(keys []Key, args [][]byte) []Key

// first finds one key, straight after the name.
func first(access Access) keyFinder { return at(1, access) }

// at finds one key at a position.
func at(pos int, access Access) keyFinder {
	return func(keys []Key, args [][]byte) []Key { return append(keys, Key{Name: args[pos], Access: access}) }
}

// span finds every step-th key from one position to another, where -1 is the last argument.
func span(from, to, step int, access Access) keyFinder {
	return func(keys []Key, args [][]byte) []Key {
		for i := from; i <= (to+len(args))%len(args); i += step {
			keys = append(keys, Key{Name: args[i], Access: access})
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
			keys = append(keys, Key{Name: args[pos+1+i*step], Access: access})
		}
		return keys
	}
}

// both finds the keys of a, then those of b.
func both(a, b keyFinder) keyFinder {
	return func(keys []Key, args [][]byte) []Key { return b(a(keys, args), args) }
}
