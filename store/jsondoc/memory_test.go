package jsondoc

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

func user(i int) string {
	return fmt.Sprintf(`{"id":%d,"name":"User %[1]d","email":"user%[1]d@example.com","active":true,"score":%[1]d.25,`+
		`"tags":["a","new"],"address":{"city":"Lisbon","zip":"%05[1]d"}}`, i)
}

func array(n int, item func(i int) string) string { return "[" + repeat(n, item) + "]" }

func heap() (live, allocated int64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), int64(stats.TotalAlloc)
}

func TestMemory(t *testing.T) {
	quoted := func(n int) string { return `"` + strings.Repeat("s", n) + `"` }
	shapes := map[string]string{
		"a tiny document": `{"a":1,"b":"some text","c":[true,null]}`,
		"one record":      user(12345),
		"a few records":   array(5, user),
		"many records":    array(1000, user),
		"digits":          zeros(10_000),
		"decimals":        array(10_000, func(i int) string { return fmt.Sprint(float64(i) / 7) }),
		"counters":        "{" + repeat(5000, func(i int) string { return fmt.Sprintf(`"user%d":%d`, i, i%100) }) + "}",
		"paragraphs":      array(200, func(i int) string { return quoted(200 + 5*i) }),
		"a long string":   `{"text":` + quoted(50_000) + `}`,
	}
	root := path(t, "$")
	set := func(source string) *Doc {
		d := new(Doc)
		new(Job).Set(d, root, text(t, source), Always)
		return d
	}
	ways := map[string]func(source string) *Doc{
		"set": set,
		"decoded": func(source string) *Doc {
			var w codec.Writer
			w.String(source)
			return Decode(codec.NewReader(string(w.Buf)))
		},
		"grown": func(source string) *Doc {
			whole := set(source).root
			d := newDoc(value{typ: whole.typ})
			for i, c := 0, whole.children(); c.next(); i++ {
				d.splice("", i/2, i/2, newChild(whole.typ, c.name, c.value))
			}
			return d
		},
		"thinned": func(source string) *Doc {
			d := set(source)
			for i := d.root.length() - 1; i > 0; i-- {
				if i%4 > 0 && d.root.big != nil {
					d.splice("", i, i+1)
				}
			}
			return d
		},
	}
	for shape, source := range shapes {
		for way, build := range ways {
			docs := make([]*Doc, 1+(128<<10)/len(source))
			before, _ := heap()
			for i := range docs {
				docs[i] = build(source)
			}
			after, _ := heap()
			each := float64(after-before) / float64(len(docs))
			estimate := float64(docs[0].Memory()) / each
			size := each / float64(len(compact(docs[0])))
			t.Logf("%s, %s: the heap is %.2f times the text, and the estimate %.2f times the heap", shape, way, size, estimate)
			assert.True(t, 1/1.5 < estimate && estimate < 1.5, "%s, %s: the estimate is %.2f times the heap", shape, way, estimate)
			assert.Less(t, size, 3.0, "%s, %s", shape, way)
			runtime.KeepAlive(docs)
		}
		checked := text(t, source)
		_, before := heap()
		n, err := checked.Parse()
		_, after := heap()
		require.NoError(t, err)
		assert.Less(t, after-before, 2*n.Memory()+4*maxChunk, "garbage of %s", shape)
	}
}
