package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server/internal/db"
)

// skipped is the documents that SKIPINITIALSCAN passed over, and that no one has written since.
// A data directory keeps them as settings, so that the index is rebuilt without them.
// They are split into pages, since the first write of each logs its whole page again.
type skipped struct {
	pages  map[string][]string // by the name of their setting; a page is replaced, never edited
	pageOf map[string]string
}

// The setting of a page is named by this word, its number and its index.
const skippedSetting = "search-skipped"

// newSkipped makes the pages of an index.
func newSkipped(index string, keys []string) (s skipped) {
	const pageSize = 128
	for page := range slices.Chunk(keys, pageSize) {
		s.add(fmt.Sprintf("%s %d %s", skippedSetting, len(s.pages), index), page)
	}
	return s
}

// skippedIn returns the pages among a data directory's settings, by index.
func skippedIn(settings map[string][]string) map[string]skipped {
	all := map[string]skipped{}
	for name, page := range settings {
		words := strings.SplitN(name, " ", 3)
		if len(words) == 3 && words[0] == skippedSetting && len(page) > 0 {
			s := all[words[2]]
			s.add(name, page)
			all[words[2]] = s
		}
	}
	return all
}

func (s *skipped) add(name string, page []string) {
	if s.pages == nil {
		s.pages, s.pageOf = map[string][]string{}, map[string]string{}
	}
	s.pages[name] = page
	for _, key := range page {
		s.pageOf[key] = name
	}
}

func (s *skipped) has(key string) bool { return s.pageOf[key] != "" }

// remove forgets a document that has been written. The writer holds the index's
// lock, so the versions of a page reach the log in order.
func (s *skipped) remove(tx *db.Tx, key string) {
	name, ok := s.pageOf[key]
	if !ok {
		return
	}
	delete(s.pageOf, key)
	s.pages[name] = slices.DeleteFunc(slices.Clone(s.pages[name]), func(other string) bool { return other == key })
	s.save(tx, name)
}

// clear forgets every document.
func (s *skipped) clear(tx *db.Tx) {
	for name := range s.pages {
		s.pages[name] = nil
		s.save(tx, name)
	}
	*s = skipped{}
}

func (s *skipped) save(tx *db.Tx, name string) {
	tx.Save(name, func() []string { return s.pages[name] })
}
