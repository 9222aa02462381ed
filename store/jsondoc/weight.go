package jsondoc

// weight is what a value adds to its document's Size and Len.
type weight struct{ bytes, values int64 }

var (
	nullWeight      = weight{int64(len("null")), 1}
	containerWeight = weight{int64(len("[]")), 1}
)

func stringWeight(length int) weight { return weight{int64(length + len(`""`)), 1} }

func (w weight) plus(v weight) weight  { return weight{w.bytes + v.bytes, w.values + v.values} }
func (w weight) minus(v weight) weight { return weight{w.bytes - v.bytes, w.values - v.values} }

func (v value) weight() weight {
	switch {
	case v.big != nil:
		return v.big.weight
	case v.container():
		return containerWeight.plus(chunk{packed: v.body}.weight(v.typ))
	case v.typ == String:
		return stringWeight(len(v.body))
	case v.typ == Null:
		return nullWeight
	}
	return weight{int64(len(v.body)), 1}
}

// weight returns what the children add to a container of the given type.
func (c chunk) weight(t Type) (w weight) {
	for children := c.children(t); children.next(); {
		w = w.plus(children.value.weight())
		if t == Object {
			w.bytes += int64(len(children.name) + len(`"":`))
		}
	}
	return w
}

// The usual bytes of heap of each part.
const (
	docMemory    = 64
	bigMemory    = 96
	leafMemory   = 80 // with its share of the branches
	memberMemory = 16 // in an index
)

// memory estimates the heap that v takes, from its contents alone.
func (v value) memory() int64 {
	if v.big != nil {
		return v.big.memory()
	}
	return allocated(int64(len(v.body)))
}

// memory includes the leaf that a big value ends. It is 0 for nil.
func (b *big) memory() int64 {
	if b == nil {
		return 0
	}
	if b.typ == String {
		return bigMemory + leafMemory + allocated(int64(len(b.text)))
	}
	// Leaves are between half full and full.
	count := int64(b.root.count)
	leaves := 1 + max(count/(maxChildren*3/4), b.packed/(maxChunk*3/4))
	memory := bigMemory + leafMemory*(1+leaves) + allocated(b.packed) + b.nested
	if b.typ == Object && count > maxUnindexed {
		memory += memberMemory * count
	}
	return memory
}

// allocated adds what the allocator usually rounds up by.
func allocated(bytes int64) int64 { return bytes + bytes/12 + 4 }
