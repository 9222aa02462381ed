package concurrency

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
)

const clients = 5

// Two of the strings share a lock, as does one of them with a list.
var (
	stringKeys = []string{"a", "b", "{t}1", "{t}2"}
	listKeys   = []string{"l", "{t}l"}
	allKeys    = slices.Concat(stringKeys, listKeys)
)

// request is what a client asks to have done in one step.
type request struct {
	client   int
	commands [][]string
	exec     bool // it ends the client's watch, and does nothing if a watched key has changed
}

// database is the model's state. It is a value, so that porcupine can compare it and go back.
type database struct {
	values   [6]string // by position in allKeys; "" is missing, and a list has a comma after each item
	watched  [clients][6]bool
	outdated [clients]bool
}

var model = porcupine.Model{
	Init: func() any { return database{} },
	Step: func(state, input, output any) (bool, any) {
		db := state.(database)
		reply := db.serve(input.(request))
		return reply == output, db
	},
}

func (db *database) serve(r request) string {
	if r.exec {
		outdated := db.outdated[r.client]
		db.watched[r.client], db.outdated[r.client] = [6]bool{}, false
		if outdated {
			return "nil"
		}
	}
	var replies []string
	for _, command := range r.commands {
		replies = append(replies, db.run(r.client, command[0], command[1:]))
	}
	return fmt.Sprint(replies)
}

func (db *database) run(client int, name string, args []string) string {
	switch name {
	case "WATCH":
		db.watched[client][slices.Index(allKeys, args[0])] = true
	case "GET":
		return orNil(db.get(args[0]))
	case "MGET":
		return fmt.Sprint([]string{orNil(db.get(args[0])), orNil(db.get(args[1]))})
	case "SET", "MSET":
		for pair := range slices.Chunk(args, 2) {
			db.set(pair[0], pair[1])
		}
	case "APPEND":
		db.set(args[0], db.get(args[0])+args[1])
		return strconv.Itoa(len(db.get(args[0])))
	case "RENAME":
		if db.get(args[0]) == "" {
			return "error"
		}
		db.set(args[1], db.get(args[0]))
		db.remove(args[0])
	case "DEL":
		return strconv.Itoa(db.remove(args...))
	case "FLUSHALL":
		db.remove(allKeys...)
	case "RPUSH":
		db.set(args[0], db.get(args[0])+args[1]+",")
		return strconv.Itoa(strings.Count(db.get(args[0]), ","))
	case "LPOP", "LMOVE":
		head, rest, found := strings.Cut(db.get(args[0]), ",")
		if found {
			db.set(args[0], rest)
			if name == "LMOVE" {
				db.set(args[1], db.get(args[1])+head+",")
			}
		}
		return orNil(head)
	default:
		panic("the model lacks " + name)
	}
	return "OK"
}

func (db *database) get(key string) string { return db.values[slices.Index(allKeys, key)] }

func (db *database) set(key, value string) {
	i := slices.Index(allKeys, key)
	db.values[i] = value
	for client, watched := range db.watched {
		db.outdated[client] = db.outdated[client] || watched[i]
	}
}

func (db *database) remove(keys ...string) (removed int) {
	for _, key := range keys {
		if db.get(key) != "" {
			db.set(key, "")
			removed++
		}
	}
	return removed
}

func orNil(value string) string {
	if value == "" {
		return "nil"
	}
	return value
}

func TestTheModelRejectsBadHistories(t *testing.T) {
	op := func(client int, call, back int64, command, reply string) porcupine.Operation {
		command, exec := strings.CutPrefix(command, "EXEC ")
		input := request{client, [][]string{strings.Fields(command)}, exec}
		return porcupine.Operation{ClientId: client, Input: input, Call: call, Return: back, Output: reply}
	}
	type history = []porcupine.Operation
	// The last reply of each history is wrong, and right is one that would do.
	for name, c := range map[string]struct {
		history history
		right   string
	}{
		"a stale read":    {history{op(0, 1, 2, "SET a 1", "[OK]"), op(1, 3, 4, "GET a", "[nil]")}, "[1]"},
		"half of an MSET": {history{op(0, 1, 4, "MSET a 1 b 1", "[OK]"), op(1, 2, 3, "MGET a b", "[[1 nil]]")}, "[[1 1]]"},
		"a lost update":   {history{op(0, 1, 4, "APPEND a x", "[1]"), op(1, 2, 3, "APPEND a y", "[1]")}, "[2]"},
		"a doubled pop": {history{
			op(0, 1, 2, "RPUSH l x", "[1]"), op(0, 3, 6, "LPOP l", "[x]"), op(1, 4, 5, "LPOP l", "[x]"),
		}, "[nil]"},
		"a change that WATCH missed": {history{
			op(0, 1, 2, "WATCH a", "[OK]"), op(1, 3, 4, "SET a 1", "[OK]"), op(0, 5, 6, "EXEC GET b", "[nil]"),
		}, "nil"},
		"an abort without a change": {history{op(0, 1, 2, "WATCH a", "[OK]"), op(0, 3, 4, "EXEC GET b", "nil")}, "[nil]"},
	} {
		assert.False(t, porcupine.CheckOperations(model, c.history), name)
		c.history[len(c.history)-1].Output = c.right
		assert.True(t, porcupine.CheckOperations(model, c.history), name)
	}
}
