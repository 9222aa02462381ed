// Package script runs Lua scripts and functions. It owns the script cache, the
// function libraries, the redis table and the conversions between replies and
// Lua values. It reaches the database only through a [Host].
package script

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/script/vm"
	"github.com/fakestash/fakestash/store/dense"
)

const (
	maxEvaluated = 64 << 20  // weight of the scripts that only EVAL has sent
	maxLoaded    = 256 << 20 // weight of those that SCRIPT LOAD has sent
)

// Runtime holds a server's scripts and functions. The zero Runtime is ready,
// and it is safe for concurrent use.
type Runtime struct {
	mu sync.Mutex // guards all below, but an index is read without it

	bySource, bySHA index
	evaluated       []*Program // those that may be dropped, next first
	evaluatedWeight int
	loadedWeight    int

	libraries map[string]*Library
	functions index // by name in lower case
}

// index maps strings to programs.
type index struct{ sync.Map }

// find returns a program or nil.
func (x *index) find(key string) *Program {
	found, _ := x.Load(key)
	p, _ := found.(*Program)
	return p
}

// Program is a compiled script or function.
type Program struct {
	Name        string // a script's SHA-1, or a function's name
	Description string
	Described   bool // it is a function, and was given a description
	Flags       Flags

	chunk   vm.Chunk
	library *Library // nil for a script
	source  string
	loaded  bool        // guarded by Runtime.mu
	used    atomic.Bool // since the cache last thought of dropping it
}

// Source returns a script's text. A function has none of its own.
func (p *Program) Source() string { return p.source }

// weight estimates the memory that a script keeps.
func (p *Program) weight() int { return 4096 + 4*len(p.source) }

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

// Find returns the cached script with the given SHA-1, or nil.
func (r *Runtime) Find(sha []byte) *Program {
	return cached(&r.bySHA, strings.ToLower(dense.View(sha)))
}

// cached finds a script, and notes that it is in use.
func cached(scripts *index, key string) *Program {
	p := scripts.find(key)
	if p != nil && !p.used.Load() {
		p.used.Store(true)
	}
	return p
}

// Compile returns a script, and caches it for as long as there is room.
func (r *Runtime) Compile(source []byte) (*Program, error) {
	if p := cached(&r.bySource, dense.View(source)); p != nil {
		return p, nil
	}
	p, err := compileScript(string(source))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.admit(p), nil
}

// Load returns a script, and caches it until FlushScripts.
func (r *Runtime) Load(source []byte) (*Program, error) {
	p, err := r.Compile(source)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if p = r.admit(p); !p.loaded { // it may have been dropped since Compile
		if r.loadedWeight+p.weight() > maxLoaded {
			return nil, errors.New("ERR the script cache of fakestash is full: use SCRIPT FLUSH, and pass data in ARGV")
		}
		p.loaded = true
		r.loadedWeight += p.weight()
	}
	return p, nil
}

// admit caches p, or returns the equal script that is cached already. To make
// room it drops old scripts, giving those in use a second chance.
func (r *Runtime) admit(p *Program) *Program {
	if known := r.bySHA.find(p.Name); known != nil {
		return known
	}
	for len(r.evaluated) > 0 && r.evaluatedWeight+p.weight() > maxEvaluated {
		old := r.evaluated[0]
		r.evaluated[0], r.evaluated = nil, r.evaluated[1:]
		if !old.loaded && old.used.Swap(false) {
			r.evaluated = append(r.evaluated, old)
			continue
		}
		if r.evaluatedWeight -= old.weight(); !old.loaded {
			r.bySHA.Delete(old.Name)
			r.bySource.Delete(old.source)
		}
	}
	r.bySHA.Store(p.Name, p)
	r.bySource.Store(p.source, p)
	r.evaluated = append(r.evaluated, p)
	r.evaluatedWeight += p.weight()
	return p
}

// FlushScripts empties the script cache.
func (r *Runtime) FlushScripts() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bySource.Clear()
	r.bySHA.Clear()
	r.evaluated, r.evaluatedWeight, r.loadedWeight = nil, 0, 0
}

// Reset drops every script and library.
func (r *Runtime) Reset() {
	r.FlushScripts()
	r.FlushLibraries()
}

func compileScript(source string) (p *Program, err error) {
	p = &Program{Name: sha1Hex(source), source: source}
	if strings.HasPrefix(source, "#!") {
		if p.Flags, source, err = scriptFlags(source); err != nil {
			return nil, err
		}
	}
	if p.chunk, err = vm.Compile(source, "@user_script"); err != nil {
		return nil, errors.New(errorPrefix + strings.TrimSpace(err.Error()))
	}
	return p, nil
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
			if names != "" && !flags.add(name) {
				return 0, "", fmt.Errorf("ERR Unexpected flag in script shebang: %.128s", name)
			}
		}
	}
	return flags, body, nil
}

func sha1Hex(s string) string {
	sum := sha1.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
}
