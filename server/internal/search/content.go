package search

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/str"
	"github.com/fakestash/fakestash/store/stream"
)

// Pair is a field of a document, or "$" and all of it.
type Pair struct{ Name, Value string }

// Source returns the key that holds a result's content.
func (p *Page) Source(result Result) string {
	if key, ok := p.index.Stream(); ok {
		return key
	}
	return result.Key
}

// Content returns what the query shows of a result, given the value that its source
// holds now. It reports false if the document has gone since it was indexed.
func (p *Page) Content(result Result, v store.Value) ([]Pair, bool) {
	if v == nil || store.KindOf(v) != p.index.kind {
		return nil, false
	}
	var pairs []Pair
	switch v := v.(type) {
	case *hash.Hash:
		for _, item := range v.Table().Items() {
			pairs = append(pairs, Pair{item.Key, item.Value})
		}
	case *stream.Stream:
		fields, ok := v.Get(parseID(result.Key))
		if !ok {
			return nil, false
		}
		pairs = entryPairs(fields)
	default:
		return p.jsonContent(v)
	}
	return p.flatContent(pairs), true
}

// parseID reads what idText wrote.
func parseID(text string) (id stream.ID) {
	ms, seq, _ := strings.Cut(text, "-")
	id.Ms, _ = strconv.ParseUint(ms, 10, 64)
	id.Seq, _ = strconv.ParseUint(seq, 10, 64)
	return id
}

func (p *Page) flatContent(pairs []Pair) []Pair {
	if names := p.query.Select; names != nil {
		pairs = slices.DeleteFunc(pairs, func(pair Pair) bool { return !slices.Contains(names, pair.Name) })
	}
	for i, pair := range pairs {
		if !p.marker.reaches(pair.Name) {
			continue
		}
		if array, ok := arrayIn(pair.Value); ok {
			pairs[i].Value = p.marker.markJSON(pair.Name, array)
		} else {
			pairs[i].Value = p.marker.mark(pair.Name, pair.Value)
		}
	}
	return pairs
}

func (p *Page) jsonContent(v store.Value) (pairs []Pair, ok bool) {
	root, ok := rootOf(v)
	s, isString := v.(*str.String)
	switch {
	case !ok:
		return nil, false
	case p.query.Select == nil && isString && len(p.marker.fields) == 0:
		return []Pair{{"$", string(s.Bytes)}}, true
	case p.query.Select == nil:
		return []Pair{{"$", p.marker.markJSON("", root)}}, true
	}
	for _, path := range p.query.Select {
		switch node, found := descend(root, path); {
		case !found:
		case node.Type() == jsondoc.String:
			pairs = append(pairs, Pair{path, p.marker.mark(path, node.Text())})
		default:
			pairs = append(pairs, Pair{path, p.marker.markJSON(path, node)})
		}
	}
	return pairs, true
}
