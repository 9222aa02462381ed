// Package schema holds the value at the key of a search index: its definition.
// The index's contents are derived from other keys, and are never stored.
package schema

import (
	"slices"
	"strings"

	"github.com/fakestash/fakestash/store/codec"
)

// Type is the type of a field. The names are stored on disk.
type Type string

// The types.
const (
	Text    Type = "TEXT"
	Hybrid  Type = "HYBRID"
	Keyword Type = "KEYWORD"
	U64     Type = "U64"
	I64     Type = "I64"
	F64     Type = "F64"
	Date    Type = "DATE"
	Bool    Type = "BOOL"
	Facet   Type = "FACET"
)

// Textual reports whether values of the type are split into words.
func (t Type) Textual() bool { return t == Text || t == Hybrid }

// Numeric reports whether values of the type are numbers.
func (t Type) Numeric() bool { return t == U64 || t == I64 || t == F64 }

// Scalar reports whether values of the type are kept as numbers.
func (t Type) Scalar() bool { return t.Numeric() || t == Date || t == Bool }

// Known reports whether t is one of the types.
func (t Type) Known() bool { return t.Textual() || t.Scalar() || t == Keyword || t == Facet }

// Field is one field of an index.
type Field struct {
	Name                     string
	Type                     Type
	Fast, NoStem, NoTokenize bool
	From                     string // the path of its source, if that is not Name
}

// Options returns the words that follow the field's type in a definition.
func (f *Field) Options() (words []string) {
	if f.Fast {
		words = append(words, "FAST")
	}
	if f.NoTokenize {
		words = append(words, "NOTOKENIZE")
	}
	if f.NoStem {
		words = append(words, "NOSTEM")
	}
	if f.From != "" {
		words = append(words, "FROM", f.From)
	}
	return words
}

// Schema is the definition of an index. It never changes once it is stored.
type Schema struct {
	On       string   // JSON, HASH, STRING or STREAM
	Prefixes []string // or the key of the stream
	Language string
	Fields   []Field
}

// Equal reports whether two definitions differ only in the order of their prefixes and fields.
func (s *Schema) Equal(other *Schema) bool {
	lacks := func(f Field) bool { return !slices.Contains(other.Fields, f) }
	return s.On == other.On && s.Language == other.Language &&
		slices.Equal(slices.Sorted(slices.Values(s.Prefixes)), slices.Sorted(slices.Values(other.Prefixes))) &&
		len(s.Fields) == len(other.Fields) && !slices.ContainsFunc(s.Fields, lacks)
}

// Len returns the number of fields.
func (s *Schema) Len() int { return len(s.Fields) }

// Size returns the bytes of the prefixes, and of the fields' names and sources.
func (s *Schema) Size() (size int64) {
	for _, prefix := range s.Prefixes {
		size += int64(len(prefix))
	}
	for _, f := range s.Fields {
		size += int64(len(f.Name) + len(f.From))
	}
	return size
}

// Memory estimates the bytes of heap that the definition takes.
func (s *Schema) Memory() int64 { return s.Size() + int64(80+16*len(s.Prefixes)+56*len(s.Fields)) }

// Clone returns the definition itself, since it never changes.
func (s *Schema) Clone() *Schema { return s }

// Encode writes the definition.
func (s *Schema) Encode(w *codec.Writer) {
	w.String(s.On)
	w.String(s.Language)
	w.Count(len(s.Prefixes))
	for _, prefix := range s.Prefixes {
		w.String(prefix)
	}
	w.Count(len(s.Fields))
	for _, f := range s.Fields {
		w.String(f.Name)
		w.String(string(f.Type))
		w.String(f.From)
		for _, on := range []bool{f.Fast, f.NoStem, f.NoTokenize} {
			w.Uint(bit(on))
		}
	}
}

func bit(on bool) uint64 {
	if on {
		return 1
	}
	return 0
}

// Decode reads what Encode wrote.
func Decode(r *codec.Reader) *Schema {
	text := func() string { return strings.Clone(r.String()) }
	s := &Schema{On: text(), Language: text()}
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		s.Prefixes = append(s.Prefixes, text())
	}
	for n := r.Count(); n > 0 && !r.Failed(); n-- {
		f := Field{Name: text(), Type: Type(text()), From: text(), Fast: r.Uint() != 0, NoStem: r.Uint() != 0, NoTokenize: r.Uint() != 0}
		if !f.Type.Known() {
			r.Fail()
		}
		s.Fields = append(s.Fields, f)
	}
	if len(s.Prefixes) == 0 || len(s.Fields) == 0 {
		r.Fail()
	}
	return s
}
