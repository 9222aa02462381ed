// Package page holds the parts of a value that can leave memory one by one, as
// the entries of a long stream do.
package page

import (
	"fmt"
	"sync"
)

// ID names one copy on disk, of a page or of a whole value. Zero is no copy.
type ID uint64

// Disk keeps copies.
type Disk interface {
	// Read returns a copy, which is about size bytes.
	Read(id ID, size int) ([]byte, error)
	// Retire is told of a copy that is no longer needed.
	Retire(id ID)
}

// Page is a run of bytes that never changes. It is in memory, on disk, or both.
// Its methods are safe for concurrent use.
type Page struct {
	size int

	mu      sync.Mutex // guards the rest, and is held while reading so that the copy stays
	data    []byte     // nil while it is only on disk
	disk    Disk
	id      ID
	dropped bool
}

// New returns a page in memory. It keeps data, which is not empty and must not change.
func New(data []byte) *Page { return &Page{size: len(data), data: data} }

// OnDisk returns a page that is only on disk.
func OnDisk(disk Disk, id ID, size int) *Page { return &Page{size: size, disk: disk, id: id} }

// Size returns the number of bytes.
func (p *Page) Size() int { return p.size }

// ReadError is what [Page.Bytes] panics with. A command that meets it fails with it.
type ReadError struct{ Cause error }

func (e ReadError) Error() string {
	return fmt.Sprintf("ERR cannot read the key back from disk: %v", e.Cause)
}

func (e ReadError) Unwrap() error { return e.Cause }

// Read returns the bytes. A page that is on disk stays there.
func (p *Page) Read() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.data != nil {
		return p.data, nil
	}
	return p.disk.Read(p.id, p.size)
}

// Bytes is Read for an iterator, which has no way to return an error. It panics with a [ReadError].
func (p *Page) Bytes() []byte {
	data, err := p.Read()
	if err != nil {
		panic(ReadError{err})
	}
	return data
}

// Where reports whether the page is in memory, and names its copy on disk, if any.
func (p *Page) Where() (inMemory bool, id ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.data != nil, p.id
}

// SavedAs gives the page a copy, and retires the one that it had.
func (p *Page) SavedAs(disk Disk, id ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropped {
		disk.Retire(id)
		return
	}
	if p.id != 0 {
		p.disk.Retire(p.id)
	}
	p.disk, p.id = disk, id
}

// Unload frees the page's memory if it has a copy, and reports whether it is now
// only on disk. Only the page's value calls it, since the value counts its memory.
func (p *Page) Unload() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.id != 0 {
		p.data = nil
	}
	return p.data == nil
}

// Drop retires the page's copy, once its value no longer holds the page.
func (p *Page) Drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.dropped && p.id != 0 {
		p.disk.Retire(p.id)
	}
	p.dropped = true
}
