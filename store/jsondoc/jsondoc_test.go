package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

func text(t testing.TB, s string) *Text {
	t.Helper()
	checked, err := Check([]byte(s))
	require.NoError(t, err)
	return checked
}

func document(t testing.TB, s string) *Doc {
	t.Helper()
	root, err := text(t, s).Parse()
	require.NoError(t, err)
	return newDoc(root.value)
}

func path(t testing.TB, s string) Path {
	t.Helper()
	p, err := ParsePath([]byte(s))
	require.NoError(t, err)
	return p
}

func compact(d *Doc) string {
	var p printer
	p.value(d.root, 0)
	return string(p.buf)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func zeros(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }

// requireSound checks that the sizes kept through changes are those of the
// document built afresh, and that it survives the codec.
func requireSound(t testing.TB, d *Doc) {
	t.Helper()
	var w codec.Writer
	d.Encode(&w)
	r := codec.NewReader(string(w.Buf))
	fresh := Decode(r)
	require.NoError(t, r.Close())
	require.Equal(t, compact(fresh), compact(d))
	require.Equal(t, fresh.Size(), d.Size())
	require.Equal(t, fresh.Len(), d.Len())
	require.Equal(t, fresh.Memory(), d.Memory())
	var j Job
	j.allowDoc(d)
	require.True(t, j.equal(d.root, fresh.root))
	require.NoError(t, checkForm(d.root))
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		`{ "b" : 1 , "a" : [ true , false , null ] , "b" : {} }`: `{"b":{},"a":[true,false,null]}`,
		`[9223372036854775807,-9223372036854775808]`:             `[9223372036854775807,-9223372036854775808]`,
		`[18446744073709551615,-9223372036854775809]`:            `[18446744073709551615,-9223372036854775809]`,
		`[1.0,1e3,-0,0.10,1e-7,1e21,1e20,1e-999]`:                `[1,1000,0,0.1,1e-7,1e+21,100000000000000000000,0]`,
		`-9223372036854775808.0`:                                 `-9.223372036854776e+18`,
		`"\u00e9\ud83d\ude00\/<\"\\\n\u0001"`:                    `"é😀/<\"\\\n\u0001"`,
	} {
		d := document(t, in)
		assert.Equal(t, want, compact(d))
		requireSound(t, d)
	}
	d := document(t, `{"a":[-10,"x",true,false,null,1.5]}`)
	assert.EqualValues(t, len(`{"a":[-10"x"truefalsenull1.5]}`), d.Size())
	assert.Equal(t, 8, d.Len())
	requireSound(t, new(Doc))
}

func TestFind(t *testing.T) {
	d := document(t, `{"a-b":1,"@id":2,"a b":3,"é":4,"n":[0,1,2,3,4],"min":2,"o":{"min":9},
		"p":[{"k":1,"s":"ab","t":true},{"k":2.5,"s":"b]c","t":null},{"k":9007199254740993,"l":[1,2]}]}`)
	for p, want := range map[string]string{
		`$.a-b`: `[1]`, `a-b`: `[1]`, `.@id`: `[2]`, `$["a b"]`: `[3]`, `['a b']`: `[3]`, `$.['\u00e9']`: `[4]`, `$.é`: `[4]`,
		`$..min`: `[9,2]`, `$..['min']`: `[9,2]`, `$.o.*`: `[9]`, `$.o[*]`: `[9]`, `$.o[0]`: `[]`, `$.n.a`: `[]`, `$.o[:]`: `[]`,
		`$.n[-1]`: `[4]`, `$.n[ 3, 0, 3, 9 ]`: `[3,0,3]`, `$.n[1:3]`: `[1,2]`, `$.n[-2:]`: `[3,4]`, `$.n[::2]`: `[0,2,4]`,
		`$.n[::-1]`: `[4,3,2,1,0]`, `$.n[3:1:-1]`: `[3,2]`, `$.n[::0]`: `[]`, `$.n[1::9223372036854775806]`: `[1]`,
		`$.n[?(@>$.min)]`: `[3,4]`, `$.n[?@ <= 1]`: `[0,1]`, `$.n[?(@==0 || @>1 && @<3)]`: `[0,2]`,
		`$.n[?((@==0 || @>1) && @<3 && !(@==0))]`: `[2]`, `$.n[?(@>-1.5e0 && @<0.5)]`: `[0]`,
		`$.p[?(@.t)].k`: `[1,2.5]`, `$.p[?(!@.t && @.l)].l`: `[[1,2]]`, `$.p[?(@.t==null)].k`: `[2.5]`,
		`$.p[?(@.s!='ab')].s`: `["b]c"]`, `$.p[?(@.s>"b")].k`: `[2.5]`, `$.p[?(@.s=="b]c")].k`: `[2.5]`,
		`$.p[?(@.s=~"(?i)^A")].k`: `[1]`, `$.p[?(@.s =~ /\]c$/)].k`: `[2.5]`, `$.p[?(@.s>1)]`: `[]`,
		`$.p[?(@.k==9007199254740992)]`: `[]`, `$.p[?(@.l[?(@==2)])].k`: `[9007199254740993]`, `$.o[?(@>1)]`: `[9]`,
		`$.n[ 01 : -1 : 2 ]`: `[1,3]`, `$.n[ * ]`: `[0,1,2,3,4]`, `$.n[2147483647:]`: `[]`, `$[ "\x61-b" , '\U0040id' ]`: `[1,2]`,
	} {
		var j Job
		assert.Equal(t, want, string(j.Print(Format{}, Selection{Matches: j.Find(d, path(t, p))})), p)
		assert.NoError(t, j.Err(), p)
	}
}

func TestMalformedPaths(t *testing.T) {
	for _, p := range []string{
		``, `$.`, `$..`, `$...a`, `$[`, `$[]`, `$[a]`, `$['a]`, `$[1`, `$[(1)]`, `$.a b`, `$.a]`, `$[?]`, `$[?(@.a]`, `$[?(@.a=1)]`,
		`$[?(@.a==b)]`, `$[?(@.a=~/a)]`, "$.\xff", `$[99999999999999999999]`,
		`$[1,]`, `$[-]`, `$[1-2]`, `$[+1]`, `$[:::]`, `$[1,2:3]`, `$['a':]`, `$[*,1]`, `$['\q']`, `$['\u12']`, `$['\xff']`,
		"$[?" + strings.Repeat("(", 200) + "@" + strings.Repeat(")", 200) + "]", "$" + strings.Repeat(".a", maxPath),
	} {
		_, err := ParsePath([]byte(p))
		assert.ErrorContains(t, err, "ERR invalid JSON path", "%.40s", p)
	}
}

func TestRunawaysAreRefused(t *testing.T) {
	deep, wide := document(t, nested(MaxDepth)), document(t, zeros(5000))
	long := document(t, `["`+strings.Repeat("a", 100_000)+`"]`)
	named := document(t, `{"`+strings.Repeat("a", 50_000)+`":`+zeros(5000)+`}`)
	for name, run := range map[string]func(j *Job){
		"descents": func(j *Job) { j.Find(deep, path(t, "$..*..*..*..*..*..x")) },
		"unions":   func(j *Job) { j.Find(deep, path(t, "$"+strings.Repeat("[0,0]", 100))) },
		"filters":  func(j *Job) { j.Find(wide, path(t, "$[?($[*]>$[*])]")) },
		"pattern":  func(j *Job) { j.Find(long, path(t, `$[?(@=~"(a?){1000}b")]`)) },
		"changes":  func(j *Job) { j.Clear(named, path(t, "$.*.*")) },
		"patches": func(j *Job) {
			j.Merge(document(t, array(2000, func(int) string { return "{}" })), path(t, "$[*]"),
				text(t, "{"+repeat(600, func(i int) string { return fmt.Sprintf(`"%d":0`, i) })+"}"))
			assert.False(t, j.Changed())
		},
		"indent": func(j *Job) {
			j.Print(Format{Indent: strings.Repeat(" ", 1<<20)}, Selection{Matches: j.Find(deep, path(t, "$"))})
		},
		"copies": func(j *Job) { j.Set(wide, path(t, "$[*]"), text(t, `"`+strings.Repeat("a", 1<<20)+`"`), Always) },
	} {
		var j Job
		run(&j)
		assert.ErrorContains(t, j.Err(), "than fakestash allows", name)
		j.Undo()
	}
	assert.Equal(t, zeros(5000), compact(wide))
}

func TestABigDocumentAllowsOnlyAFewPasses(t *testing.T) {
	var j Job
	j.allow(weight{bytes: 9 << 20, values: 1 << 20})
	assert.Less(t, j.left(), int64(40<<20))
	j.allow(weight{bytes: 100 << 20, values: 50 << 20})
	assert.Greater(t, j.left(), 3*j.admitted.values)
}

func TestWorkThatGrowsWithTheDocumentIsDone(t *testing.T) {
	d := document(t, zeros(baseSteps/8))
	var j Job
	assert.Len(t, j.Find(d, path(t, "$..[?(@>=0 && @<1 && @!=2)]")), baseSteps/8)
	assert.NoError(t, j.Err())
	assert.Greater(t, j.steps, int64(baseSteps))
}

func TestDepthIsLimitedAcrossUpdates(t *testing.T) {
	_, err := text(t, nested(MaxDepth+1)).Parse()
	require.ErrorIs(t, err, errTooDeep)

	d := document(t, nested(MaxDepth-1))
	innermost := "$" + strings.Repeat("[0]", MaxDepth-2)
	for name, put := range map[string]func(j *Job, v *Text){
		"set":    func(j *Job, v *Text) { j.Set(d, path(t, innermost+"[0]"), v, Always) },
		"merge":  func(j *Job, v *Text) { j.Merge(d, path(t, innermost+"[0]"), v) },
		"insert": func(j *Job, v *Text) { j.Insert(&j.FindOnce(d, path(t, innermost))[0], 0, []*Text{v}) },
	} {
		for value, want := range map[string]error{`{"a":1}`: nil, `{"a":[]}`: errTooDeep} {
			var j Job
			put(&j, text(t, value))
			assert.Equal(t, want, j.Err(), name)
			j.Undo()
			assert.Equal(t, nested(MaxDepth-1), compact(d))
		}
	}
}

func TestSmallUpdatesDoNotVisitABigDocument(t *testing.T) {
	d := document(t, `{"big":`+zeros(10_000)+`,"n":1}`)
	var j Job
	j.allowDoc(d)
	before := j.steps
	j.Delete(d, path(t, "$.big[-1]"))
	j.Pop(&j.FindOnce(d, path(t, "$.big"))[0], 0)
	j.Delete(d, path(t, "$.n"))
	assert.Less(t, j.steps-before, int64(100))
	assert.Equal(t, `{"big":`+zeros(9998)+`}`, compact(d))
}

func randomJSON(rng *rand.Rand, depth int) string {
	kind := rng.IntN(4)
	if depth == 0 || kind == 0 {
		return []string{`null`, `true`, `0`, `7`, `-120`, `0.5`, `"s"`, `"\n"`}[rng.IntN(8)]
	}
	items := make([]string, rng.IntN(1+14/depth))
	for i := range items {
		items[i] = randomJSON(rng, depth-1)
		if kind > 1 {
			items[i] = fmt.Sprintf(`"%c":%s`, 'a'+rng.IntN(14), items[i])
		}
	}
	if kind > 1 {
		return "{" + strings.Join(items, ",") + "}"
	}
	return "[" + strings.Join(items, ",") + "]"
}

// change applies one kind of change to every match that it suits.
func change(t testing.TB, j *Job, d *Doc, p Path, kind int, value string) {
	kind %= 6
	switch {
	case kind == 0:
		j.Set(d, p, text(t, value), Always)
	case kind == 1:
		j.Merge(d, p, text(t, value))
	case kind == 2 && !p.Root():
		j.Delete(d, p)
	case kind == 3:
		j.Clear(d, p)
	default:
		for i, m := range j.FindOnce(d, p) {
			switch {
			case m.typ == Boolean:
				j.Toggle(&m)
			case m.typ.Numeric():
				j.Multiply(&m, &Node{value: newNumber(-2.5)})
			case m.typ == String:
				j.Append(&m, &Node{value: newString([]byte("xy"))}, text(t, `"xy"`))
			case m.typ == Array && kind == 4:
				j.Insert(&m, m.Len()/2, []*Text{text(t, value)})
			case m.typ == Array && i%2 == 0:
				j.Pop(&m, i-2)
			case m.typ == Array:
				j.Trim(&m, m.Len()/3, m.Len()/2)
			}
		}
	}
}

func generic(t testing.TB, data []byte) (v any) {
	require.NoError(t, json.Unmarshal(data, &v))
	return v
}

func mergeModel(target, patch any) any {
	members, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	merged, ok := target.(map[string]any)
	if !ok {
		merged = map[string]any{}
	}
	for name, v := range members {
		merged[name] = mergeModel(merged[name], v)
		if v == nil {
			delete(merged, name)
		}
	}
	return merged
}

func TestMergeAgreesWithAModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	d := new(Doc)
	model := any(nil)
	for range 1000 {
		patch := randomJSON(rng, 2)
		new(Job).Merge(d, path(t, "$"), text(t, patch))
		model = mergeModel(model, generic(t, []byte(patch)))
		require.Equal(t, model, generic(t, []byte(compact(d))))
	}
}

const sample = `{"a":[1,-2.5e3,{"a":"x\n\u00e9","b":null}],"b":{"a":true,"c":[[],{}]},"c":18446744073709551615}`

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, ` [ 1 , "\"" ] `, `{"a":1,"a":2}`, `1e999`, "\"\xff\"", `{"a"`, nested(MaxDepth + 1)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checked, err := Check(data)
		if err != nil {
			return
		}
		root, err := checked.Parse()
		if err != nil {
			require.Regexp(t, "out of range|levels deep", err.Error())
			return
		}
		d := newDoc(root.value)
		require.Equal(t, generic(t, data), generic(t, []byte(compact(d))))
		requireSound(t, d)
	})
}

func FuzzPath(f *testing.F) {
	for i, seed := range []string{`$..a`, `.b.c[1].x`, `$.a[-1,0]`, `$..*[::-1]`, `$..[?(@.a=~"^x" || !(@<$.c))]`, `$["a",'b'][?@==/a/]`} {
		f.Add([]byte(seed), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		p, err := ParsePath(data)
		if err != nil {
			return
		}
		require.Equal(t, IsRoot(data), p.Root())
		d := document(t, sample)
		before := compact(d)
		var j Job
		change(t, &j, d, p, int(kind), `{"a":[null],"b":null}`)
		requireSound(t, d)
		j.Undo()
		require.Equal(t, before, compact(d))
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{sample, nested(MaxDepth + 1), `[1,`} {
		var w codec.Writer
		w.String(seed)
		f.Add(w.Buf)
		f.Add(bytes.Clone(w.Buf[:2]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := codec.NewReader(string(data))
		d := Decode(r)
		if !r.Failed() {
			requireSound(t, d)
		}
	})
}
