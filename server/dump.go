package server

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/vector"
)

// Dump returns every key and value as text, laid out as miniredis does, with long
// values cut short. It reloads the keys that are on disk.
func (s *Server) Dump() string {
	s.test().Helper()
	return s.dump(60)
}

func (s *Server) dump(width int) string {
	s.test().Helper()
	var out strings.Builder
	for _, key := range s.Keys() {
		fmt.Fprintf(&out, "- %s\n", printable.Text(key))
		for _, line := range s.dumpValue(key, width) {
			fmt.Fprintf(&out, "   %s\n", line)
		}
	}
	return out.String()
}

func (s *Server) dumpValue(key string, width int) (lines []string) {
	s.test().Helper()
	excerpt := func(value string) string { return excerpt(value, width) }
	switch checked[string](s, "TYPE", key) {
	case "none": // it has just gone
	case "string":
		return []string{excerpt(checked[string](s, "GET", key))}
	case "hash":
		fields := map[string]any{}
		for pair := range slices.Chunk(checked[[]any](s, "HGETALL", key), 2) {
			fields[pair[0].(string)] = pair[1]
		}
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			lines = append(lines, printable.Text(field)+": "+excerpt(fields[field].(string)))
		}
	case "list":
		for _, item := range checked[[]any](s, "LRANGE", key, 0, -1) {
			lines = append(lines, excerpt(item.(string)))
		}
	case "set":
		for _, member := range sorted(checked[[]any](s, "SMEMBERS", key)) {
			lines = append(lines, excerpt(member))
		}
	case "zset":
		for pair := range slices.Chunk(checked[[]any](s, "ZRANGE", key, 0, -1, "WITHSCORES"), 2) {
			score, _ := strconv.ParseFloat(pair[1].(string), 64) // the server wrote it
			lines = append(lines, fmt.Sprintf("%f: %s", score, excerpt(pair[0].(string))))
		}
	case "stream":
		for _, item := range checked[[]any](s, "XRANGE", key, "-", "+") {
			entry := item.([]any)
			lines = append(lines, entry[0].(string))
			for pair := range slices.Chunk(entry[1].([]any), 2) {
				lines = append(lines, "   "+excerpt(pair[0].(string))+": "+excerpt(pair[1].(string)))
			}
		}
	case "array":
		for _, item := range checked[[]any](s, "ARSCAN", key, 0, array.MaxIndex) {
			slot := item.([]any)
			lines = append(lines, fmt.Sprintf("%v: %s", slot[0], excerpt(slot[1].(string))))
		}
	case "vector":
		return vectorLines(checked[string](s, "DUMP", key))
	case "search":
		return s.searchLines(key)
	default:
		return []string{excerpt(checked[string](s, "JSON.GET", key))}
	}
	return lines
}

// searchLines shows an index's definition. SEARCH.DESCRIBE would follow an alias of the same name.
func (s *Server) searchLines(key string) []string {
	ix := core(s).service.Search.Named(key, core(s).db.Clock.Now())
	if ix == nil { // it has just gone
		return nil
	}
	d := ix.Schema
	lines := []string{fmt.Sprintf("a search index ON %s %q LANGUAGE %s", d.On, d.Prefixes, d.Language)}
	for _, f := range d.Fields {
		words := append([]string{f.Name + ":", string(f.Type)}, f.Options()...)
		lines = append(lines, printable.Text(strings.Join(words, " ")))
	}
	return lines
}

// vectorLines lists an index from its DUMP payload, since no command gives all its ids.
func vectorLines(payload string) []string {
	v, _ := store.Decode([]byte(payload))
	x, ok := v.(*vector.Index)
	if !ok { // it has just gone
		return nil
	}
	var lines []string
	for id, elements := range x.All() {
		const most = 8
		text := fmt.Sprint(elements[:min(most, len(elements))])
		if len(elements) > most {
			text += "..."
		}
		lines = append(lines, printable.Text(id)+": "+text)
	}
	slices.Sort(lines)
	return slices.Insert(lines, 0, fmt.Sprintf("DIM %d METRIC %v", x.Dimension(), x.Metric()))
}

// excerpt quotes a value, or the start of a long one and its length.
func excerpt(value string, longest int) string {
	if len(value) <= longest {
		return strconv.Quote(value)
	}
	tail := fmt.Sprintf("...(%d)", len(value))
	return strconv.Quote(value[:max(longest-len(tail), 0)]) + tail
}
