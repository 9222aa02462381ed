package vm

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

const maxTokens = 200_000

// hookNames are string constants that stand for the hooks until the code is
// compiled. They are random so that no script can hold one.
var hookNames = func() (names [len(hooks)]string) {
	for i := range names {
		names[i] = rand.Text()
	}
	return names
}()

// Chunk is compiled code. Any number of machines may run it at once.
type Chunk struct {
	Proto         *lua.FunctionProto
	assignsGlobal bool
}

// Compile compiles a chunk.
func Compile(source, name string) (Chunk, error) {
	if tooManyTokens(source) {
		return Chunk{}, fmt.Errorf("%s: script is too long: fakestash allows %d tokens", name, maxTokens)
	}
	tree, err := parse.Parse(strings.NewReader(source), name)
	if err != nil {
		return Chunk{}, err
	}
	r := rewriter{name: name, constants: map[string]int{}, lengths: map[int]int{}}
	tree = r.block(tree)
	if r.err != nil {
		return Chunk{}, r.err
	}
	proto, err := lua.Compile(tree, name)
	if err != nil {
		return Chunk{}, err
	}
	// Without this, every run would build an arg table that nothing can read.
	proto.IsVarArg &^= lua.VarArgNeedsArg
	link(proto)
	return Chunk{proto, assignsGlobal(proto)}, nil
}

func opcode(instruction uint32) int { return int(instruction >> 26) }

func assignsGlobal(proto *lua.FunctionProto) bool {
	assigns := func(instruction uint32) bool { return opcode(instruction) == lua.OP_SETGLOBAL }
	return slices.ContainsFunc(proto.Code, assigns) || slices.ContainsFunc(proto.FunctionPrototypes, assignsGlobal)
}

func tooManyTokens(source string) bool {
	if len(source) <= maxTokens {
		return false
	}
	scanner := parse.NewScanner(strings.NewReader(source), "")
	var lexer parse.Lexer
	for range maxTokens {
		if token, err := scanner.Scan(&lexer); err != nil || token.Type == parse.EOF {
			return false
		}
	}
	return true
}

// link puts the hooks in place of their names, sizes new tables as NewTable
// does, and drops the compiler's spare capacity, which is 12 KB a function.
func link(proto *lua.FunctionProto) {
	for i, constant := range proto.Constants {
		if s, ok := constant.(lua.LString); ok {
			if h := slices.Index(hookNames[:], string(s)); h >= 0 {
				proto.Constants[i] = hooks[h]
			}
		}
	}
	proto.Code = slices.Clone(proto.Code)
	proto.DbgSourcePositions = slices.Clone(proto.DbgSourcePositions)
	for i, instruction := range proto.Code {
		const hashShift, sizeMask = 9, 0x1ff
		if opcode(instruction) != lua.OP_NEWTABLE {
			continue
		}
		if instruction&sizeMask == 0 {
			proto.Code[i] |= 2
		}
		if instruction>>hashShift&sizeMask == 0 {
			proto.Code[i] |= 1 << hashShift
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		link(inner)
	}
}
