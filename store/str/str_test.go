package str

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

func TestRoundTrip(t *testing.T) {
	var w codec.Writer
	New([]byte("a\x00\xff")).Encode(&w)
	r := codec.NewReader(string(w.Buf))
	assert.Equal(t, "a\x00\xff", string(Decode(r).Bytes))
	assert.NoError(t, r.Close())
}

func TestSetReusesMemoryOfASimilarSizeOnly(t *testing.T) {
	s := New(make([]byte, 1000))
	similar := make([]byte, 900)
	start := &s.Bytes[0]
	s.Set(similar)
	assert.Same(t, start, &s.Bytes[0])
	s.Set([]byte("tiny"))
	assert.Less(t, cap(s.Bytes), 100)
}

func TestPadHidesFormerContents(t *testing.T) {
	s := New([]byte("secret"))
	s.Set([]byte("a"))
	s.Pad(4)
	s.Pad(2)
	assert.Equal(t, "a\x00\x00\x00", string(s.Bytes))
}

func binaryText(n uint64, width int) string {
	text := strings.Repeat("0", 64) + strconv.FormatUint(n, 2)
	return text[len(text)-width:]
}

func TestBitsFollowAModel(t *testing.T) {
	const size = 51 * 8
	rng := rand.New(rand.NewPCG(1, 2))
	s := New(make([]byte, size/8))
	model := strings.Repeat("0", size+64)
	for range 5000 {
		width := 1 + rng.IntN(64)
		at := rng.IntN(size - width + 1)
		value := []uint64{0, 1<<64 - 1, rng.Uint64()}[rng.IntN(3)]
		s.SetBits(int64(at), width, value)
		model = model[:at] + binaryText(value, width) + model[at+width:]

		from := rng.IntN(size)
		to := from + rng.IntN(size-from+1)
		require.Equal(t, model[from:from+width], binaryText(s.Bits(int64(from), width), width))
		require.EqualValues(t, strings.Count(model[from:to], "1"), s.CountBits(int64(from), int64(to)))
		for _, digit := range "01" {
			want := strings.IndexRune(model[from:to], digit)
			if want >= 0 {
				want += from
			}
			require.EqualValues(t, want, s.FindBit(digit == '1', int64(from), int64(to)))
		}
	}
}
