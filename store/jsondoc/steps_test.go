package jsondoc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

type recorder struct{ codec.Writer }

func (r *recorder) Edit() *codec.Writer { return &r.Writer }

func replay(d *Doc, steps []byte) error {
	r := codec.NewReader(string(steps))
	for r.More() {
		d.Replay(r)
	}
	return r.Close()
}

// checkForm checks what the comments of value and tree promise, and that every child can be looked up.
func checkForm(v value) error {
	var before chunk
	if v.container() && v.big != nil {
		for leaf := v.big.root.first(); leaf != nil; before, leaf = leaf.chunk, leaf.next() {
			if n, _ := joinable([]chunk{before, leaf.chunk}); leaf.count == 0 || before.count > 0 && n == 2 {
				return errors.New("a leaf is empty, or would fit in its neighbour")
			}
		}
	}
	for i, c := 0, v.children(); c.next(); i++ {
		if s, ok := v.seek(pick{c.named, c.name, i}); !ok || s.position() != i || s.value() != c.value {
			return fmt.Errorf("child %d, %q, is not found", i, c.name)
		}
		if err := checkForm(c.value); err != nil {
			return err
		}
	}
	return nil
}

// randomBigJSON has sizes on both sides of each limit of a chunk.
func randomBigJSON(rng *rand.Rand, depth int) string {
	kind := rng.IntN(8)
	switch {
	case kind == 0:
		return `"` + strings.Repeat("s", []int{15, 200, maxChunk - 3, maxChunk + 1}[rng.IntN(4)]) + `"`
	case depth == 0 || kind < 4:
		return randomJSON(rng, rng.IntN(2))
	case kind < 6:
		return "[" + repeat(rng.IntN(4<<rng.IntN(6)), func(int) string { return randomBigJSON(rng, rng.IntN(depth)) }) + "]"
	}
	return "{" + repeat(rng.IntN(4<<rng.IntN(6)), func(int) string {
		return fmt.Sprintf(`"%c":%s`, 'a'+rng.IntN(26)+200*rng.IntN(4), randomBigJSON(rng, rng.IntN(depth)))
	}) + "}"
}

func repeat(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestRandomChangesCanBeUndoneOrReplayed(t *testing.T) {
	steps := []string{".a", ".b", "..a", ".*", ".*", "..*", "[0]", "[-1,0,0]", "[::-2]", "[3:]", "..[?(@.a)]"}
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		d := document(t, "["+repeat(4, func(int) string { return randomBigJSON(rng, 2) })+"]")
		replica := d.Clone()
		for range 8 {
			before := compact(d)
			var (
				j   Job
				log recorder
			)
			d.Record(&log)
			for range 1 + rng.IntN(2) {
				p := "$"
				for range 1 + rng.IntN(2) {
					p += steps[rng.IntN(len(steps))]
				}
				change(t, &j, d, path(t, p), rng.IntN(6), randomBigJSON(rng, rng.IntN(5)/4))
			}
			if j.Err() != nil || d.Len() > 5000 || rng.IntN(3) == 0 {
				j.Undo()
				require.Equal(t, before, compact(d), "seed %d", seed)
			}
			j.Commit()
			require.Equal(t, before, compact(replica), "seed %d", seed)
			require.NoError(t, replay(replica, log.Buf), "seed %d", seed)
			require.Equal(t, compact(d), compact(replica), "seed %d", seed)
			requireSound(t, d)
		}
	}
}

// A container grows to several levels of branches and shrinks again, beside a slice that models it.
func TestBigContainersAgreeWithAModel(t *testing.T) {
	for _, typ := range []Type{Array, Object} {
		rng := rand.New(rand.NewPCG(uint64(typ), 0))
		d := newDoc(value{typ: typ})
		var model []string
		for i := range 12_000 {
			from := rng.IntN(len(model) + 1)
			grow := i < 8000
			if grow == (rng.IntN(10) > 0) {
				name := fmt.Sprint(i)
				v := strings.Repeat("s", rng.IntN(2)*rng.IntN(600))
				d.splice("", from, from, newChild(typ, name, newString([]byte(v))))
				model = slices.Insert(model, from, map[Type]string{Object: `"` + name + `":`}[typ]+`"`+v+`"`)
			} else {
				to := min(from+rng.IntN(5), len(model))
				d.splice("", from, to)
				model = slices.Delete(model, from, to)
			}
			if i%1000 == 999 {
				got := compact(d)
				require.Equal(t, strings.Join(model, ","), got[1:len(got)-1])
				requireSound(t, d)
			}
		}
	}
}

const stepsBefore = `{"a":[1,2,3],"s":"x","o":{"k":null}}`

// These bytes are in data directories.
const everyStep = "" +
	"\x01\x04\x00\x01a\x01\x031.5" +
	"\x02\x03\x00\x01o\x01n\x04[{}]" +
	"\x03\x03\x00\x01o\x01k" +
	"\x04\x03\x00\x01a\x01\x02\x00" +
	"\x04\x03\x00\x01a\x02\x02\x02\x04true\x04\"\\n\"" +
	"\x05\x03\x00\x01s\x02y\n"

func TestStepsAreFrozen(t *testing.T) {
	d := document(t, stepsBefore)
	replica := document(t, stepsBefore)
	var (
		j   Job
		log recorder
	)
	d.Record(&log)
	at := func(p string) *Node { return &j.FindOnce(d, path(t, p))[0] }
	j.Add(at("$.a[-3]"), &Node{value: newNumber(0.5)})
	j.Merge(d, path(t, "$.o"), text(t, `{"n": [{}], "k": null}`))
	j.Pop(at("$.a"), 1)
	j.Insert(at("$.a"), 2, []*Text{text(t, "true"), text(t, `"\u000a"`)})
	j.Append(at("$.s"), &Node{value: newString([]byte("y\n"))}, text(t, `"y\n"`))
	j.Commit()
	assert.Equal(t, everyStep, string(log.Buf))
	require.NoError(t, replay(replica, []byte(everyStep)))
	assert.Equal(t, `{"a":[1.5,3,true,"\n"],"s":"xy\n","o":{"n":[{}]}}`, compact(replica))
}

func TestBadStepsChangeNothing(t *testing.T) {
	for name, step := range map[string]string{
		"an unknown number":   "\x09\x00",
		"a missing member":    "\x01\x03\x00\x01z\x011",
		"a missing element":   "\x01\x04\x00\x01a\x04\x011",
		"a cut location":      "\x01\x03\x00\x05a\x011",
		"bad text":            "\x01\x00\x01[",
		"a name that is used": "\x02\x00\x01a\x011",
		"a bad name":          "\x02\x00\x01\xff\x011",
		"adding to an array":  "\x02\x03\x00\x01a\x01n\x011",
		"dropping nothing":    "\x03\x00\x01z",
		"a range past an end": "\x04\x03\x00\x01a\x00\x04\x00",
		"a reversed range":    "\x04\x03\x00\x01a\x02\x01\x00",
		"too few values":      "\x04\x03\x00\x01a\x00\x00\x02\x011",
		"extending an array":  "\x05\x03\x00\x01a\x01y",
		"too deep":            "\x01\x03\x00\x01a\x80\x02" + nested(MaxDepth),
	} {
		d := document(t, stepsBefore)
		assert.Error(t, replay(d, []byte(step)), name)
		assert.Equal(t, stepsBefore, compact(d), name)
	}
}

func FuzzReplay(f *testing.F) {
	for end := range len(everyStep) + 1 {
		f.Add([]byte(everyStep[:end]))
	}
	f.Fuzz(func(t *testing.T, steps []byte) {
		d := document(t, stepsBefore)
		_ = replay(d, steps)
		requireSound(t, d)
	})
}
