package wire

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	brackets = map[Kind][2]string{Array: {"[", "]"}, Set: {"set[", "]"}, Push: {"push[", "]"}, Map: {"{", "}"}}
	names    = map[Kind]string{Nil: "nil", NilArray: "nil-array", Null: "null", Any: "?"}

	plainWord  = regexp.MustCompile(`^[\w.:*+-]+$`)
	plainError = regexp.MustCompile(`^[A-Za-z][ -~]*[!-~]$`)
	integer    = regexp.MustCompile(`^-?\d+$`)
	between    = regexp.MustCompile(`^(-?\d+)\.\.(-?\d+)$`)
	slashed    = regexp.MustCompile(`^/((?:[^/\\]|\\.)*)/`)
	times      = regexp.MustCompile(`^\*(\d{1,9})`)
)

// String writes v on one line, in the notation that [Parse] reads.
func (v Value) String() string {
	if v.Kind == Error && plainError.MatchString(v.Text) {
		return "-" + v.Text + v.dots()
	}
	return v.nested()
}

func (v Value) dots() string {
	if v.Prefix {
		return "..."
	}
	return ""
}

func (v Value) nested() string {
	if name, ok := names[v.Kind]; ok {
		return name
	}
	if pair, ok := brackets[v.Kind]; ok {
		items := make([]string, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.nested()
		}
		return pair[0] + strings.Join(items, " ") + pair[1]
	}
	switch {
	case v.Kind == Int:
		return v.Text
	case v.Kind == Between:
		return strings.Join(v.Texts(), "..")
	case v.Kind == Regexp:
		return "/" + v.Text + "/"
	case v.Kind == Bulk:
		return quote(v.Text) + v.dots()
	case v.Kind != Error && !v.Prefix && plainWord.MatchString(v.Text):
		return string(v.Kind) + v.Text
	}
	return string(v.Kind) + quote(v.Text) + v.dots()
}

func quote(s string) string {
	quoted := strconv.Quote(s)
	switch {
	case len(s) >= 40 && strings.Count(s, s[:1]) == len(s):
		return fmt.Sprintf("%q*%d", s[:1], len(s))
	case strings.Contains(s, `"`) && !strings.Contains(s, "'") && strings.ReplaceAll(quoted, `\"`, `"`) == `"`+s+`"`:
		return "'" + s + "'"
	}
	return quoted
}

// Format writes a command as a case file would hold it.
func Format(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if len(arg) >= 40 || !plainWord.MatchString(arg) {
			words[i] = quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// CutWord reads the word that s starts with. It is "quoted with Go's escapes"
// or 'raw', either with *n after it for n copies, or else runs up to a blank or
// one of the bytes in stop.
func CutWord(s, stop string) (word, rest string, err error) {
	switch {
	case strings.HasPrefix(s, `"`):
		quoted, err := strconv.QuotedPrefix(s)
		if err != nil {
			return "", "", fmt.Errorf("bad escape or no closing quote in %s", s)
		}
		word, _ = strconv.Unquote(quoted)
		rest = s[len(quoted):]
	case strings.HasPrefix(s, "'"):
		var closed bool
		word, rest, closed = strings.Cut(s[1:], "'")
		if !closed {
			return "", "", fmt.Errorf("no closing quote in %s", s)
		}
	default:
		end := strings.IndexAny(s+" ", " \t"+stop)
		return s[:end], s[end:], nil
	}
	if m := times.FindStringSubmatch(rest); m != nil {
		n, _ := strconv.Atoi(m[1])
		word = strings.Repeat(word, n)
		rest = rest[len(m[0]):]
	}
	return word, rest, nil
}

// Split reads the words of a command.
func Split(s string) (args []string, err error) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		var arg string
		arg, s, err = CutWord(s, "")
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// Parse reads a reply, or a pattern of replies. docs/contributing/testing.md has the notation.
func Parse(s string) (Value, error) {
	if text, ok := strings.CutPrefix(s, "-"); ok && plainError.MatchString(text) {
		text, prefix := strings.CutSuffix(text, "...")
		return Value{Kind: Error, Text: text, Prefix: prefix}, nil
	}
	v, rest, err := cutValue(s)
	if err == nil && rest != "" {
		err = fmt.Errorf("text after the reply: %s", rest)
	}
	return v, err
}

func cutValue(s string) (Value, string, error) {
	for kind, pair := range brackets {
		if rest, ok := strings.CutPrefix(s, pair[0]); ok {
			return cutItems(kind, rest)
		}
	}
	if m := slashed.FindStringSubmatch(s); m != nil {
		_, err := regexp.Compile(m[1])
		return Value{Kind: Regexp, Text: m[1]}, s[len(m[0]):], err
	}
	end := strings.IndexAny(s+" ", " ]}")
	word, rest := s[:end], s[end:]
	for kind, name := range names {
		if word == name {
			return Value{Kind: kind}, rest, nil
		}
	}
	switch m := between.FindStringSubmatch(word); {
	case m != nil:
		return Value{Kind: Between, Items: []Value{{Kind: Int, Text: m[1]}, {Kind: Int, Text: m[2]}}}, rest, nil
	case integer.MatchString(word):
		return Value{Kind: Int, Text: word}, rest, nil
	case strings.IndexAny(word, `"'`) == 0:
		return cutText(Bulk, s)
	case strings.IndexAny(word, "+-,#(=") == 0:
		return cutText(Kind(s[0]), s[1:])
	}
	return Value{}, "", fmt.Errorf(`expected a reply such as +OK, 1, "text", nil or [...], found %q`, s)
}

func cutText(kind Kind, s string) (Value, string, error) {
	text, rest, err := CutWord(s, "]}")
	rest, prefix := strings.CutPrefix(rest, "...")
	return Value{Kind: kind, Text: text, Prefix: prefix}, rest, err
}

func cutItems(kind Kind, s string) (Value, string, error) {
	v := Value{Kind: kind}
	for {
		s = strings.TrimSpace(s)
		if rest, ok := strings.CutPrefix(s, brackets[kind][1]); ok {
			return v, rest, nil
		}
		item, rest, err := cutValue(s)
		if err != nil {
			return Value{}, "", err
		}
		v.Items = append(v.Items, item)
		s = rest
	}
}
