package jsondoc

// Root returns the whole document, for reading only.
func (d *Doc) Root() Node { return Node{value: d.root} }
