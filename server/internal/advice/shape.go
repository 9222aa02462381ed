package advice

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/printable"
)

// nameLength is how much of a key or other text of the user's is kept.
const nameLength = 100

// name is the start of a key, which may be 32 KB long.
type name struct {
	start string
	size  int
}

func nameOf(key []byte) name { return name{string(clip(key, nameLength)), len(key)} }

func (n name) String() string {
	if n.size > len(n.start) {
		return fmt.Sprintf("%s... (%s)", printable.Text(n.start), Bytes(int64(n.size)))
	}
	return printable.Text(n.start)
}

// clip returns up to n bytes of text, and splits no character.
func clip[T string | []byte](text T, n int) T {
	if len(text) <= n {
		return text
	}
	for least := n - utf8.UTFMax + 1; n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}

var (
	address = regexp.MustCompile(`[^:/|{}]+@[^:/|{}]+`)
	word    = regexp.MustCompile(`[^-_.:/|{}#=,\s]+`)
	label   = regexp.MustCompile(`^([a-z]*[g-z][a-z]*)\d+$`)
	version = regexp.MustCompile(`^v\d\d?$`)
	id      = regexp.MustCompile(`\d|^[a-f]{8,}$|[A-Z].*[a-z].*[A-Z].*[A-Z]`)
	uuid    = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	stars   = regexp.MustCompile(`\*([-_.]*\*)+`)
	star    = []byte("*")
)

// shape returns a key with a star for each part that looks like an id, so that
// user:123:cart and user:456:cart have one shape.
func shape(key []byte) string {
	key = uuid.ReplaceAllLiteral(address.ReplaceAllLiteral(clip(key, nameLength), star), star)
	key = word.ReplaceAllFunc(key, func(w []byte) []byte {
		switch {
		case version.Match(w) || !id.Match(w):
			return w
		case label.Match(w) && !bytes.ContainsAny(key, ":/"): // cart17, where nothing else names it
			return label.ReplaceAll(w, []byte("$1*"))
		}
		return star
	})
	return string(stars.ReplaceAllLiteral(key, star))
}

// family is how many shapes must differ in one part alone for that part to be taken for an id.
const family = 5

// mergeFamilies joins groups such as user:ann:cart and user:bob:cart, whose ids
// are plain words, which only their number gives away.
func mergeFamilies(groups []group) []group {
	for part := 1; ; part++ {
		families, deeper := map[groupID][]group{}, false
		for _, g := range groups {
			id := g.id
			if parts := strings.Split(id.shape, ":"); part < len(parts) {
				parts[part], deeper = "*", true
				id.shape = strings.Join(parts, ":")
			}
			families[id] = append(families[id], g)
		}
		if !deeper {
			return groups
		}
		groups = groups[:0]
		for id, members := range families {
			if len(members) >= family {
				members = []group{merge(id, members)}
			}
			groups = append(groups, members...)
		}
	}
}

func merge(id groupID, members []group) group {
	all := members[0]
	for _, g := range members[1:] {
		if all.count += g.count; g.worst.compare(&all.worst) < 0 {
			all.worst = g.worst
		}
	}
	all.id = id
	return all
}
