package jsondoc

import (
	"encoding/binary"

	"github.com/fakestash/fakestash/store/codec"
)

// location is the way from the root, which is "", to one value. For each level it holds either an
// element's index plus 1, or 0 and then a member's name, as package codec writes them. The log
// stores locations, so this form must never change.
type location string

// appendTo adds p, whose index is not negative, to the bytes of a location.
func (p pick) appendTo(at []byte) []byte {
	if !p.named {
		return binary.AppendUvarint(at, uint64(p.index)+1)
	}
	w := codec.Writer{Buf: append(at, 0)}
	w.String(p.name)
	return w.Buf
}

func (at location) child(p pick) location { return at + location(p.appendTo(make([]byte, 0, 32))) }

// cut returns the first level and the others. Malformed bytes give a pick that nothing matches.
func (at location) cut() (pick, location) {
	n, rest := at.uint()
	if n != 0 {
		return pick{index: n - 1}, rest
	}
	n, rest = rest.uint()
	if n < 0 || n > len(rest) {
		return pick{index: -1}, ""
	}
	return pick{named: true, name: string(rest[:n])}, rest[n:]
}

// uint reads a varint, which is negative if it is malformed or huge.
func (at location) uint() (int, location) {
	n, size := binary.Uvarint([]byte(at[:min(len(at), binary.MaxVarintLen32)]))
	if size <= 0 {
		return -1, ""
	}
	return int(n), at[size:]
}

// split returns the parent of a location that is not the root, and the last level.
func (at location) split() (parent location, last pick) {
	for rest := at; rest != ""; {
		parent = at[:len(at)-len(rest)]
		last, rest = rest.cut()
	}
	return parent, last
}

// depth returns the number of containers around the value.
func (at location) depth() (depth int) {
	for ; at != ""; depth++ {
		_, at = at.cut()
	}
	return depth
}

// get returns the value at a location, if there is one.
func (d *Doc) get(at location) (v value, ok bool) {
	v, ok = d.root, true
	for ok && at != "" {
		var p pick
		p, at = at.cut()
		v, ok = v.child(p)
	}
	return v, ok
}

// An update gives what takes a value's place, and how much heavier that is.
type update func(old value) (value, weight)

// apply makes an update at a location that exists, and returns the value that is then there.
func (d *Doc) apply(at location, f update) (result value) {
	root, grown := d.root.apply(at, func(old value) (_ value, grown weight) {
		result, grown = f(old)
		return result, grown
	})
	d.root = root
	d.grown = d.grown.plus(grown)
	return result
}

func (v value) apply(at location, f update) (value, weight) {
	if at == "" {
		return f(v)
	}
	p, rest := at.cut()
	s, _ := v.seek(p)
	child := s.value()
	memory := child.big.memory()
	changed, grown := child.apply(rest, f)
	if child.big != nil {
		v.big.nested += child.big.memory() - memory
		if changed.big == child.big {
			v.big.weight = v.big.weight.plus(grown)
			return v, grown
		}
	}
	return v.replace(s, p.name, changed, grown), grown
}

// assign replaces the value at a location, and returns the old one.
func (d *Doc) assign(at location, v value) (old value) {
	d.apply(at, func(current value) (value, weight) {
		old = current
		return v, v.weight().minus(old.weight())
	})
	return old
}

// splice is [value.splice] for the container at a location. It returns the container, and the children that are gone.
func (d *Doc) splice(at location, from, to int, added ...chunk) (container value, removed []chunk) {
	container = d.apply(at, func(old value) (_ value, grown weight) {
		removed = old.chunks(from, to)
		for _, c := range removed {
			grown = grown.minus(c.weight(old.typ))
		}
		for _, c := range added {
			grown = grown.plus(c.weight(old.typ))
		}
		return old.splice(from, to, added, grown), grown
	})
	return container, removed
}
