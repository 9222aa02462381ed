package jsondoc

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
	for i := range len(s) {
		n += max(len(escapes[s[i]])-1, 0)
	}
	return n
}
