package vector

import (
	"cmp"
	"slices"
	"strings"
)

// Match is a vector's id, and its score against a query.
type Match struct {
	ID    string
	Score float64
}

// Nearest returns the k vectors, one or more, with the highest scores against a
// finite query of the index's dimension. The best comes first, and ties go by id.
func (x *Index) Nearest(query []float32, k int) []Match {
	q := pointOf(query)
	var matches []Match
	floor := 0.0 // k matches score this or more
	items := x.points.Items()
	for i := range items {
		const ahead = 4 // how far ahead roughDot starts to fetch
		item := &items[i]
		later := &items[min(i+ahead, len(items)-1)]
		rough := roughDot(query, item.Value.elements, later.Value.elements)
		if x.metric.ceiling(float64(rough), q, item.Value) < floor {
			continue
		}
		matches = append(matches, Match{item.Key, x.metric.score(q, item.Value)})
		if len(matches) == 2*k {
			matches = best(matches, k)
			floor = matches[k-1].Score
		}
	}
	return best(matches, k)
}

func best(matches []Match, k int) []Match {
	slices.SortFunc(matches, func(a, b Match) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return strings.Compare(a.ID, b.ID)
	})
	return matches[:min(k, len(matches))]
}
