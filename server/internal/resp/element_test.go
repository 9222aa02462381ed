package resp

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestElementsAreReadBack(t *testing.T) {
	var r Reply
	r.Array(2)
	r.Int(math.MinInt64)
	r.String("a\r\nb")
	r.String("")
	r.Null()
	r.NullArray()
	r.Error("ERR no")
	r.RESP3 = true
	r.Map(1)
	r.Null()

	rest := r.Bytes()
	for _, want := range []struct {
		Element
		null bool
	}{
		{Element{'*', []byte("2"), 2}, false},
		{Element{':', []byte("-9223372036854775808"), math.MinInt64}, false},
		{Element{'$', []byte("a\r\nb"), 4}, false},
		{Element{'$', []byte{}, 0}, false},
		{Element{'$', []byte("-1"), -1}, true},
		{Element{'*', []byte("-1"), -1}, true},
		{Element{'-', []byte("ERR no"), 0}, false},
		{Element{'%', []byte("1"), 1}, false},
		{Element{'_', []byte{}, 0}, true},
	} {
		var got Element
		rest = got.Read(rest)
		assert.Equal(t, want.Element, got)
		assert.Equal(t, want.null, got.Null())
	}
	assert.Empty(t, rest)
}
