package pubsub

import (
	"errors"
	"strings"

	"github.com/fakestash/fakestash/server/internal/event"
)

// Each letter of notify-keyspace-events is one bit, in the order in which Redis prints them.
const (
	classesOfA = "g$lshzxetd"
	letters    = classesOfA + "anKEm"
	bitsOfA    = 1<<len(classesOfA) - 1
)

func bit(letter byte) uint32 {
	if i := strings.IndexByte(letters, letter); i >= 0 {
		return 1 << i
	}
	return 0
}

// SetEvents chooses the keyspace notifications, by the letters of notify-keyspace-events.
func (h *Hub) SetEvents(flags string) error {
	var on uint32
	for _, letter := range []byte(flags) {
		switch {
		case letter == 'A':
			on |= bitsOfA
		case bit(letter) != 0:
			on |= bit(letter)
		default:
			return errors.New("Invalid event class character. Use 'Ag$lshzxeKEtmdna'.")
		}
	}
	if on&bitsOfA == bitsOfA { // Upstash's A has no letter for arrays, and Redis's includes them
		on |= bit('a')
	}
	h.events.Store(on)
	return nil
}

// Events returns the value of notify-keyspace-events.
func (h *Hub) Events() string {
	var flags []byte
	on := h.events.Load()
	if on&bitsOfA == bitsOfA {
		flags = append(flags, 'A')
		on &^= bitsOfA | bit('a')
	}
	for _, letter := range []byte(letters) {
		if on&bit(letter) != 0 {
			flags = append(flags, letter)
		}
	}
	return string(flags)
}

// Notify publishes a keyspace event, if its class is turned on. While none is, it costs one atomic load.
func (h *Hub) Notify(what event.Event, key []byte) {
	if on := h.events.Load(); on != 0 {
		h.notify(on, what, key)
	}
}

func (h *Hub) notify(on uint32, what event.Event, key []byte) {
	if on&bit(what.Class) == 0 {
		return
	}
	if on&bit('K') != 0 {
		h.Publish(append([]byte("__keyspace@0__:"), key...), []byte(what.Name))
	}
	if on&bit('E') != 0 {
		h.Publish([]byte("__keyevent@0__:"+what.Name), key)
	}
}
