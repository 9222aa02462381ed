package store

import (
	"math"
	"strconv"

	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/stream"
	"github.com/fakestash/fakestash/store/zset"
)

// The reply to a read of a whole value is its bare bytes plus their framing, which
// depends on each string's length and on how each score or id is spelled. Keeping
// that exact would slow every write. So it is measured on a sample, when someone
// asks and when the value leaves memory, and the key's entry remembers the result.

// FullRead estimates the RESP2 reply to a read of the whole value, scores and ids
// included. It is rough for a value that [Keyspace.MeasureFraming] has not seen.
func (e *Entry) FullRead() int64 {
	n := max(e.Len(), 1)
	switch {
	case e.Kind == String:
		return int64(bulkSize(int(e.Size)))
	case e.Framing == 0 && e.Kind == JSON:
		return int64(bulkSize(int(e.Size) + n - 1)) // a comma between each two values
	case e.Framing == 0:
		return int64(arrayHeader(n) + n*bulkSize(int(e.Size)/n))
	}
	return e.Size + int64(math.Round(float64(e.Framing)*float64(n)))
}

// MeasureFraming brings a locked key's Framing up to date, unless the key is cold.
func (k *Keyspace) MeasureFraming(o *Owner, h *Handle) {
	framing := FramingOf(h.Value)
	if framing == 0 {
		return
	}
	k.update(o.stripe, h, func(n *node) *node {
		n.body.framing = framing
		return n
	})
}

// FramingOf returns the bytes that a full read adds for each element. It returns 0 for a
// string, for a vector index, which no command reads whole, and if the disk fails.
func FramingOf(v Value) float32 {
	var framing float64
	switch v := v.(type) {
	case *jsondoc.Doc:
		return float32(bulkSize(v.TextLength())-int(v.Size())) / float32(v.Len())
	case *list.List:
		framing = sample(v.Len(), func(i int) int { return around(v.At(i)) })
	case *set.Set:
		framing = sample(v.Len(), func(i int) int { return around(v.At(i)) })
	case *hash.Hash:
		fields := v.Table().Items()
		framing = sample(len(fields), func(i int) int { return around(fields[i].Key) + around(fields[i].Value) })
	case *zset.Set:
		const bareScore = 8
		members := v.Table().Items()
		framing = sample(len(members), func(i int) int { return around(members[i].Key) + bulkSize(scoreLength(members[i].Value)) - bareScore })
	case *array.Array:
		framing = arrayFraming(v)
	case *stream.Stream:
		framing = streamFraming(v)
	}
	if framing == 0 {
		return 0
	}
	return float32((framing + float64(arrayHeader(v.Len()))) / float64(max(v.Len(), 1)))
}

// sample estimates the sum of a figure over n elements. Steps of the golden ratio
// spread evenly, and fall in with no pattern that the data may have.
func sample(n int, figure func(i int) int) float64 {
	const most = 2048
	var sum int
	for step := range min(n, most) {
		i := step
		if n > most {
			_, place := math.Modf(float64(step) * math.Phi)
			i = int(place * float64(n))
		}
		sum += figure(i)
	}
	return float64(sum) * max(1, float64(n)/most)
}

func streamFraming(s *stream.Stream) (framing float64) {
	defer func() {
		switch r := recover().(type) {
		case nil, page.ReadError:
		default:
			panic(r)
		}
	}()
	reply := s.Extrapolate(func(id stream.ID, fields stream.Fields) int {
		size := arrayHeader(2) + bulkSize(digits(id.Ms)+len("-")+digits(id.Seq)) + arrayHeader(fields.Len())
		for word := range fields.All() {
			size += bulkSize(len(word))
		}
		return size
	})
	return reply - float64(s.Size())
}

// arrayFraming is for ARSCAN, which gives a pair of an index and a value for each slot that is filled.
func arrayFraming(a *array.Array) float64 {
	return sample(a.Len(), func(i int) int {
		index, value := a.At(i)
		return arrayHeader(2) + len(":\r\n") + digits(index) + around(value)
	})
}

// scoreLength is that of a score's text, or within a few bytes for one that is huge or tiny.
func scoreLength(score float64) int {
	var text [32]byte
	format := byte('g')
	if size := math.Abs(score); 1e-6 < size && size < 1e18 {
		format = 'f'
	}
	return len(strconv.AppendFloat(text[:0], score, format, -1, 64))
}

func around(text string) int { return bulkSize(len(text)) - len(text) }

func bulkSize(length int) int { return len("$\r\n\r\n") + digits(uint64(length)) + length }

func arrayHeader(elements int) int { return len("*\r\n") + digits(uint64(elements)) }

func digits(n uint64) int {
	count := 1
	for ; n >= 10; n /= 10 {
		count++
	}
	return count
}
