package jsondoc

import (
	"slices"

	"github.com/fakestash/fakestash/internal/jsontext"
)

// maxText bounds the text of one reply.
const maxText = 512 << 20

// Format is the blank space in printed text. The zero Format is compact.
type Format struct{ Indent, Newline, Space string }

// Selection is what one path matched.
type Selection struct {
	Name    string
	Matches []Node
	Bare    bool // the first match stands alone, where there would be an array of all
}

// Print returns one selection as JSON text, or several as an object by their names.
func (j *Job) Print(format Format, selections ...Selection) []byte {
	p := printer{Format: format, limit: int(min(j.left()*bytesPerStep, maxText)) + 1}
	size := int64(len("[]"))
	for _, s := range selections {
		for i := 0; i < len(s.Matches) && (i == 0 || !s.Bare); i++ {
			size += s.Matches[i].textSize()
		}
	}
	// The size is only an estimate, so the job fails early only if it is far over the limit.
	if size > 2*int64(p.limit) {
		j.Fail(errTooCostly)
		return nil
	}
	p.buf = make([]byte, 0, min(size, int64(p.limit)))
	if len(selections) == 1 {
		p.selection(selections[0], 0)
	} else {
		p.write("{")
		for i, s := range selections {
			p.item(i, 1)
			p.name(s.Name)
			p.selection(s, 1)
		}
		p.close("}", len(selections), 0)
	}
	if p.full {
		j.Fail(errTooCostly)
	}
	j.spend(len(p.buf)/bytesPerStep + p.steps)
	return p.buf
}

// textSize estimates the length of v's compact text, and errs on the high side unless there are escapes.
func (v value) textSize() int64 {
	if v.big != nil {
		return v.big.weight.bytes + v.big.weight.values
	}
	return int64(len(v.body) + len(v.body)/2 + len("null,"))
}

type printer struct {
	Format
	buf   []byte
	steps int // of the work beyond copying bytes
	limit int // of bytes; 0 is none
	full  bool
}

// allows reports whether so many more bytes may be written.
func (p *printer) allows(size int) bool {
	if p.limit > 0 && len(p.buf)+size+p.steps*bytesPerStep > p.limit {
		p.full = true
	}
	return !p.full
}

func (p *printer) write(s string) {
	if p.allows(len(s)) {
		p.buf = append(p.buf, s...)
	}
}

func (p *printer) selection(s Selection, depth int) {
	if s.Bare {
		p.value(s.Matches[0].value, depth)
		return
	}
	p.write("[")
	for i := range s.Matches {
		p.item(i, depth+1)
		p.value(s.Matches[i].value, depth+1)
	}
	p.close("]", len(s.Matches), depth)
}

func (p *printer) value(v value, depth int) {
	if p.full {
		return
	}
	p.steps++
	switch v.typ {
	case Null:
		p.write("null")
	case String:
		p.string(v.body)
	case Array:
		p.container(v, "[", "]", depth)
	case Object:
		p.container(v, "{", "}", depth)
	default:
		p.write(v.body)
	}
}

func (p *printer) container(v value, opener, closer string, depth int) {
	p.write(opener)
	i := 0
	for c := v.children(); !p.full && c.next(); i++ {
		p.item(i, depth+1)
		if c.named {
			p.name(c.name)
		}
		p.value(c.value, depth+1)
	}
	p.close(closer, i, depth)
}

func (p *printer) item(i, depth int) {
	if i > 0 {
		p.write(",")
	}
	p.line(depth)
}

func (p *printer) name(name string) {
	p.string(name)
	p.write(":")
	if p.Space != "" {
		p.write(p.Space)
	}
}

func (p *printer) close(closer string, items, depth int) {
	if items > 0 {
		p.line(depth)
	}
	p.write(closer)
}

func (p *printer) line(depth int) {
	if p.Newline == "" && p.Indent == "" {
		return
	}
	size := len(p.Newline) + depth*len(p.Indent)
	if !p.allows(size) {
		return
	}
	if len(p.buf)+size > cap(p.buf) {
		// Blank space can be most of the text, and the estimate of its size leaves that out.
		p.buf = slices.Grow(p.buf, max(size, min(len(p.buf), p.limit-len(p.buf))))
	}
	p.buf = append(p.buf, p.Newline...)
	for range depth {
		p.buf = append(p.buf, p.Indent...)
	}
	p.steps += depth / 4
}

func (p *printer) string(s string) {
	p.write(`"`)
	for s != "" {
		plain, escape, rest := jsontext.Minimal.Cut(s)
		p.write(plain)
		p.write(escape)
		s = rest
	}
	p.write(`"`)
}
