package rows

import (
	"fmt"
	"strconv"
	"strings"
)

// Place is where a row is in its value. The empty Place is the first row's.
type Place []uint64

// ParsePlace is the inverse of [Place.String].
func ParsePlace(text string) (p Place, err error) {
	if text == "" {
		return nil, nil
	}
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.ParseUint(part, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not the place of a row", text)
		}
		p = append(p, n)
	}
	return p, nil
}

func (p Place) String() string {
	parts := make([]string, len(p))
	for i, n := range p {
		parts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(parts, ".")
}

func (p Place) at(level int) uint64 {
	if level >= len(p) {
		return 0
	}
	return p[level]
}

// index reads the place as a position among so many elements.
func (p Place) index(length int) int { return int(min(p.at(0), uint64(length))) }
