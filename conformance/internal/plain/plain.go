// Package plain evaluates a search filter against one document at a time, with no index
// and no code from the server. It is what the index is compared with, for results and speed.
// It does not stem.
package plain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Object is a filter, or a field's operators.
type Object = map[string]any

// Text is a value of a TEXT field. Other values are float64, bool or, for a KEYWORD, string.
type Text string

// Document is the values of each field.
type Document map[string][]any

// Matches reports whether the document satisfies a filter, whose boolean operators take []Object.
func (d Document) Matches(filter Object) bool {
	required := false
	for name, operand := range filter {
		filters, _ := operand.([]Object)
		holds := true
		switch name {
		case "$should":
		case "$mustNot":
			holds = !slices.ContainsFunc(filters, d.Matches)
		case "$must":
			required = true
			holds = !slices.ContainsFunc(filters, func(f Object) bool { return !d.Matches(f) })
		default:
			required = true
			holds = slices.ContainsFunc(d[name], func(v any) bool { return satisfies(v, operand.(Object)) })
		}
		if !holds {
			return false
		}
	}
	optional, has := filter["$should"].([]Object)
	return required || !has || slices.ContainsFunc(optional, d.Matches)
}

func satisfies(v any, operators Object) bool {
	for name, operand := range operators {
		if !holds(v, name, operand) {
			return false
		}
	}
	return true
}

func holds(v any, operator string, operand any) bool {
	if operator == "$in" {
		return slices.ContainsFunc(operand.([]any), func(each any) bool { return holds(v, "$eq", each) })
	}
	order := 0
	switch v := v.(type) {
	case Text:
		return textHolds(words(string(v)), operator, operand)
	case bool:
		return v == operand
	case float64:
		order = cmp.Compare(v, operand.(float64))
	case string:
		order = cmp.Compare(v, operand.(string))
	}
	return map[string]bool{"$eq": order == 0, "$gt": order > 0, "$gte": order >= 0, "$lt": order < 0, "$lte": order <= 0}[operator]
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

func textHolds(text []string, operator string, operand any) bool {
	options, ok := operand.(Object)
	if !ok {
		options = Object{"value": operand}
	}
	value := options["value"].(string)
	prefix, _ := options["prefix"].(bool)
	switch operator {
	case "$regex":
		return slices.ContainsFunc(text, regexp.MustCompile("(?i)^(?:"+value+")$").MatchString)
	case "$fuzzy":
		want := []rune(value)
		distance := options["distance"].(int)
		swaps := options["transpositionCostOne"].(bool)
		return slices.ContainsFunc(text, func(word string) bool { return edits([]rune(word), want, swaps, prefix) <= distance })
	}
	slop, _ := options["slop"].(int)
	return occurs(text, words(value), -1, slop, prefix)
}

// occurs reports whether a phrase can follow the word at a position, or with -1 start anywhere.
func occurs(text, phrase []string, previous, slop int, prefix bool) bool {
	if len(phrase) == 0 {
		return true
	}
	for i, word := range text {
		moved := 0
		if previous >= 0 {
			moved = max(i-previous-1, previous+1-i)
		}
		fits := word == phrase[0] || prefix && len(phrase) == 1 && strings.HasPrefix(word, phrase[0])
		if fits && i != previous && moved <= slop && occurs(text, phrase[1:], i, slop-moved, prefix) {
			return true
		}
	}
	return false
}

// edits returns the edit distance from a word, or its nearest prefix, to another. Both are short.
func edits(word, want []rune, swaps, prefix bool) int {
	var table [16][16]uint8
	least := len(want)
	for i := range len(word) + 1 {
		for j := range len(want) + 1 {
			if i == 0 || j == 0 {
				table[i][j] = uint8(i + j)
				continue
			}
			d := 1 + min(table[i-1][j], table[i][j-1], table[i-1][j-1])
			if word[i-1] == want[j-1] {
				d = min(d, table[i-1][j-1])
			}
			if swaps && i > 1 && j > 1 && word[i-1] == want[j-2] && word[i-2] == want[j-1] {
				d = min(d, table[i-2][j-2]+1)
			}
			table[i][j] = d
		}
		least = min(least, int(table[i][len(want)]))
	}
	if prefix {
		return least
	}
	return int(table[len(word)][len(want)])
}
