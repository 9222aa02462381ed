package server

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/redcon"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/session"
)

// Do runs one command, and returns its reply as nil, an int64, a string or a
// []any of those. An error reply is returned as the error, or within an array as
// an error value. WRONGTYPE is [ErrWrongType].
//
// Arguments are written as go-redis writes them: strings, byte slices, numbers,
// booleans (1 or 0), times (RFC 3339), or values that implement
// [encoding.BinaryMarshaler]. Do skips limits, faults and the meter, so a script that
// never ends runs until Close. It takes locks and waits for reloads as any client does.
func (s *Server) Do(args ...any) (any, error) {
	if len(args) == 0 {
		return nil, errors.New("fakestash: Do needs a command")
	}
	words := make([][]byte, len(args))
	for i, arg := range args {
		var err error
		words[i], err = argBytes(arg)
		if err != nil {
			return nil, fmt.Errorf("fakestash: argument %d of Do: %w", i+1, err)
		}
	}
	client, err := core(s).service.Open(session.Origin{Kind: session.Direct})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := client.Run(words); err != nil {
		return nil, typedError(err)
	}
	reply, _ := replyValue(client.Out.Bytes())
	return reply, nil
}

// wrongType is a WRONGTYPE error with a text of its own, such as PFCOUNT's.
type wrongType struct{ error }

func (wrongType) Is(target error) bool { return target == ErrWrongType }

// typedError makes every WRONGTYPE error match [ErrWrongType].
func typedError(err error) error {
	switch text := err.Error(); {
	case text == ErrWrongType.Error():
		return ErrWrongType
	case strings.HasPrefix(text, "WRONGTYPE "):
		return wrongType{err}
	}
	return err
}

func argBytes(arg any) ([]byte, error) {
	v := reflect.ValueOf(arg)
	switch {
	case v.Kind() == reflect.String:
		return []byte(v.String()), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return v.Bytes(), nil
	case v.IsValid() && v.Type() == reflect.TypeFor[time.Duration]():
		return nil, errors.New("a time.Duration has no unit that every command takes: pass seconds or milliseconds")
	case v.CanInt():
		return strconv.AppendInt(nil, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(nil, v.Uint(), 10), nil
	case v.CanFloat():
		return strconv.AppendFloat(nil, v.Float(), 'f', -1, v.Type().Bits()), nil
	case v.Kind() == reflect.Bool && v.Bool():
		return []byte("1"), nil
	case v.Kind() == reflect.Bool:
		return []byte("0"), nil
	case reflect.Indirect(v).IsValid():
		if t, ok := reflect.TypeAssert[time.Time](reflect.Indirect(v)); ok {
			return t.AppendFormat(nil, time.RFC3339Nano), nil
		}
		if marshaler, ok := arg.(encoding.BinaryMarshaler); ok {
			return marshaler.MarshalBinary()
		}
	}
	return nil, fmt.Errorf("cannot send a %T: pass a string, bytes, a number or a boolean", arg)
}

// replyValue converts the first of some RESP2 values, and returns the others.
func replyValue(b []byte) (value any, rest []byte) {
	var e resp.Element
	rest = e.Read(b)
	switch {
	case e.Null():
	case e.Kind == redcon.Array:
		items := make([]any, e.N)
		for i := range items {
			items[i], rest = replyValue(rest)
		}
		value = items
	case e.Kind == redcon.Integer:
		value = e.N
	case e.Kind == redcon.Error:
		value = typedError(errors.New(string(e.Text)))
	default:
		value = string(e.Text)
	}
	return value, rest
}
