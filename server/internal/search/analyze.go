package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fakestash/fakestash/store/schema"
)

// longestToken is the length in bytes above which a token is dropped, though it keeps its position.
const longestToken = 39

// analyzer turns the text of a field, or of a query on it, into terms.
type analyzer struct {
	whole   bool // the text is one term, as it stands
	stemmer stemmer
}

func newAnalyzer(f *schema.Field, language string) analyzer {
	a := analyzer{whole: !f.Type.Textual() || f.NoTokenize}
	if !f.NoStem {
		a.stemmer, _ = stemmerFor(language)
	}
	return a
}

// next returns the bounds of the first token from an offset on, which are equal if there is none.
func (a analyzer) next(text string, from int) (start, end int) {
	if a.whole {
		return from, len(text)
	}
	start = skip(text, from, false)
	return start, skip(text, start, true)
}

// skip returns the offset after a run of characters that are all alphanumeric, or all not.
func skip(text string, i int, alphanumeric bool) int {
	for i < len(text) {
		r, size := rune(text[i]), 1
		is := 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
			is = unicode.In(r, unicode.Letter, unicode.Number, unicode.Other_Alphabetic)
		}
		if is != alphanumeric {
			break
		}
		i += size
	}
	return i
}

// term returns the term of a token, unless it is dropped.
func (a analyzer) term(token string) (_ string, kept bool) {
	switch {
	case a.whole:
		return token, true
	case len(token) > longestToken:
		return "", false
	}
	return a.stemmer.stem(strings.ToLower(token)), true
}

// word is a term of a query, and its position there.
type word struct {
	term     string
	position int
}

// words returns the terms of a query's text, and stops once it has more than most.
func (a analyzer) words(text string, most int) (words []word) {
	if a.whole {
		return []word{{term: text}}
	}
	position := 0
	for start, end := a.next(text, 0); start < end && len(words) <= most; start, end = a.next(text, end) {
		if term, kept := a.term(text[start:end]); kept {
			words = append(words, word{term, position})
		}
		position++
	}
	return words
}
