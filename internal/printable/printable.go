// Package printable keeps users' keys and values as text, wherever they are shown.
package printable

import (
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Text spells out, as Go would, each byte of s that is not UTF-8 and each
// character that a terminal would obey or hide.
func Text(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if strconv.IsPrint(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(s[:n])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:n]), `"`))
		}
		s = s[n:]
	}
	return b.String()
}

// Copy returns a copy of plain data in which every string, at any depth of
// structs and slices, has been through [Text].
func Copy[T any](data T) T {
	spellOut(reflect.ValueOf(&data).Elem())
	return data
}

func spellOut(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString(Text(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			spellOut(v.Field(i))
		}
	case v.Kind() == reflect.Slice && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v)) // the caller's items stay as they are
		for i := range v.Len() {
			spellOut(v.Index(i))
		}
	}
}
