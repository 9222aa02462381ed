package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Flags are the flags of a script or function.
type Flags uint8

// The flags that change anything here. The rest are accepted and listed.
const (
	NoWrites   Flags = 1 << 0
	KeyLocking Flags = 1 << 5
)

var flagNames = []string{
	"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys", "allow-key-locking",
}

func (f *Flags) add(name string) bool {
	i := slices.Index(flagNames, name)
	if i >= 0 {
		*f |= 1 << i
	}
	return i >= 0
}

// Names returns the names of the flags.
func (f Flags) Names() (names []string) {
	for i, name := range flagNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// shebang splits the words of the first line from the body, which keeps the
// line break so that line numbers stay right. There is no body without one.
func shebang(source string) (words []string, body string) {
	line, _, _ := strings.Cut(source, "\n")
	return strings.Fields(line), source[len(line):]
}

func scriptFlags(source string) (flags Flags, body string, err error) {
	words, body := shebang(source)
	if body == "" {
		return 0, "", errors.New("ERR Invalid script shebang")
	}
	if words[0] != "#!lua" {
		return 0, "", fmt.Errorf("ERR Unexpected engine in script shebang: %.128s", words[0])
	}
	for _, word := range words[1:] {
		names, ok := strings.CutPrefix(word, "flags=")
		if !ok {
			return 0, "", fmt.Errorf("ERR Unknown lua shebang option: %.128s", word)
		}
		for name := range strings.SplitSeq(names, ",") {
			known := flags.add(name)
			if !known && names != "" {
				return 0, "", fmt.Errorf("ERR Unexpected flag in script shebang: %.128s", name)
			}
		}
	}
	return flags, body, nil
}
