package jsondoc

import "github.com/fakestash/fakestash/internal/jsontext"

// TextLength returns the length of the compact text. It walks the document, and allocates nothing.
func (d *Doc) TextLength() int { return int(d.Size()) + d.root.punctuation() }

// punctuation returns the bytes of commas and escapes in v's text, which its weight leaves out.
func (v value) punctuation() (n int) {
	if v.typ == String {
		return escaping(v.body)
	}
	items := 0
	for c := v.children(); c.next(); items++ {
		n += escaping(c.name) + c.value.punctuation()
	}
	return n + max(items-1, 0)
}

func escaping(s string) (n int) {
	for s != "" {
		_, escape, rest := jsontext.Minimal.Cut(s)
		n += max(len(escape)-1, 0)
		s = rest
	}
	return n
}
