package script

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// This file holds redis.register_function, by which a library declares its functions.

// function is one call of redis.register_function.
type function struct {
	name, description string
	described         bool
	flags             Flags
	callback          *lua.LFunction
}

func (s *sandbox) callback(name string) lua.LValue {
	for _, f := range s.registered {
		if len(f.name) == len(name) && strings.EqualFold(f.name, name) {
			return f.callback
		}
	}
	return lua.LNil
}

// register is redis.register_function.
func (s *sandbox) register(ls *lua.LState) int {
	var f function
	var err error
	named, isTable := ls.Get(1).(*lua.LTable)
	switch {
	case s.host != nil:
		err = errors.New("redis.register_function can only be called on FUNCTION LOAD command")
	case ls.GetTop() == 2:
		err = f.readPositional(ls)
	case ls.GetTop() != 1:
		err = errors.New("wrong number of arguments to redis.register_function")
	case isTable:
		err = f.readNamed(ls, named)
	default:
		err = errors.New("calling redis.register_function with a single argument is only applicable " +
			"to Lua table (representing named arguments).")
	}
	vm.Charge(ls, 8+len(f.name)/8+len(s.registered)/4)
	switch {
	case err != nil:
	case !validName(f.name):
		err = errLibraryName
	case s.callback(f.name) != lua.LNil:
		err = errors.New("Function already exists in the library")
	default:
		s.registered = append(s.registered, f)
		return 0
	}
	ls.Error(lua.LString(err.Error()), 0)
	return 0
}

func (f *function) readPositional(ls *lua.LState) error {
	var ok bool
	f.name, ok = vm.ToString(ls.Get(1))
	if !ok {
		return errors.New("first argument to redis.register_function must be a string")
	}
	f.callback, ok = ls.Get(2).(*lua.LFunction)
	if !ok {
		return errors.New("second argument to redis.register_function must be a function")
	}
	return nil
}

func (f *function) readNamed(ls *lua.LState, args *lua.LTable) error {
	named := false
	for key, value := range vm.Pairs(ls, args) {
		var ok bool
		field, _ := vm.ToString(key)
		switch strings.ToLower(field) {
		case "function_name":
			f.name, named = vm.ToString(value)
			if !named {
				return errors.New("function_name argument given to redis.register_function must be a string")
			}
		case "description":
			f.description, f.described = vm.ToString(value)
			if !f.described {
				return errors.New("description argument given to redis.register_function must be a string")
			}
		case "callback":
			f.callback, ok = value.(*lua.LFunction)
			if !ok {
				return errors.New("callback argument given to redis.register_function must be a function")
			}
		case "flags":
			if err := f.readFlags(value); err != nil {
				return err
			}
		default:
			return errors.New("unknown argument given to redis.register_function")
		}
	}
	switch {
	case !named:
		return errors.New("redis.register_function must get a function name argument")
	case f.callback == nil:
		return errors.New("redis.register_function must get a callback argument")
	}
	return nil
}

func (f *function) readFlags(value lua.LValue) error {
	flags, ok := value.(*lua.LTable)
	if !ok {
		return errors.New("flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; flags.RawGetInt(i) != lua.LNil; i++ {
		name, _ := vm.ToString(flags.RawGetInt(i))
		known := f.flags.add(strings.ToLower(name))
		if !known {
			return errors.New("unknown flag given")
		}
	}
	return nil
}
