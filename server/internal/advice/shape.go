package advice

import (
	"bytes"
	"regexp"

	"github.com/fakestash/fakestash/internal/printable"
)

// nameLength is how much of a key or other text of the user's is kept.
const nameLength = 100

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
	key = uuid.ReplaceAllLiteral(address.ReplaceAllLiteral(printable.Cut(key, nameLength), star), star)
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
