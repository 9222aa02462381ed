package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// decode reads one JSON object into body, which points to a struct or a map. No text at all is {}.
func decode(text []byte, body any) error {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if len(text) == 0 {
		text = []byte("{}")
	}
	if !utf8.Valid(text) { // encoding/json would put U+FFFD in a key's name
		return errors.New("the body is not UTF-8")
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(text, &given); err != nil {
		return explain(err)
	}
	if t := reflect.TypeOf(body).Elem(); t.Kind() == reflect.Struct {
		if err := checkFields(t, given); err != nil {
			return err
		}
	}
	for name, value := range given {
		given[name] = plainInteger(value)
	}
	text, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return explain(json.Unmarshal(text, body))
}

// plainInteger respells a whole number such as 1e6 or 5.0, which encoding/json would not put in an int.
func plainInteger(value json.RawMessage) json.RawMessage {
	if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		return strconv.AppendInt(nil, int64(n), 10)
	}
	return value
}

func checkFields(t reflect.Type, given map[string]json.RawMessage) error {
	var known, required []string
	for field := range t.Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		known = append(known, name)
		if !optional {
			required = append(required, name)
		}
	}
	for name, value := range given {
		same := func(other string) bool { return strings.EqualFold(name, other) } // as in encoding/json
		switch {
		case len(known) == 0:
			return fmt.Errorf("unknown field %.64q: this request takes none", name)
		case !slices.ContainsFunc(known, same):
			return fmt.Errorf("unknown field %.64q: this request takes %s", name, strings.Join(known, ", "))
		case string(value) != "null":
			required = slices.DeleteFunc(required, same)
		}
	}
	if len(required) > 0 {
		return fmt.Errorf("the JSON body lacks the field %q", required[0])
	}
	return nil
}

// explain rewords an error of encoding/json, which speaks of Go's types.
func explain(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the body is not JSON: %w, at byte %d", err, syntax.Offset)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	if mismatch.Field == "" {
		return fmt.Errorf("the body must be a JSON object, but got %s", mismatch.Value)
	}
	want := "a whole number"
	switch mismatch.Type.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Float64:
		want = "a number"
	case reflect.Slice:
		want = "an array"
	}
	return fmt.Errorf("the field %q must be %s, but got %.64s", mismatch.Field, want, mismatch.Value)
}

// Millis is a number of milliseconds.
type Millis float64

// Duration converts the value of the named field.
func (m Millis) Duration(field string) (time.Duration, error) {
	const most = math.MaxInt64 / int64(time.Millisecond)
	if m < 0 || m > Millis(most) {
		return 0, fmt.Errorf("the field %q is %v: it must be from 0 to %d milliseconds", field, m, most)
	}
	whole, part := math.Modf(float64(m))
	return time.Duration(whole)*time.Millisecond + time.Duration(math.Round(part*float64(time.Millisecond))), nil
}
