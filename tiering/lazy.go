package tiering

import (
	"context"
	"sync/atomic"

	"github.com/fakestash/fakestash/store"
)

// lazyChunks is a disk that starts Badger at its first write.
type lazyChunks struct {
	atomic.Pointer[chunks]
	create  func() (*chunks, error)
	opening chan struct{} // a semaphore around create
}

func newLazyChunks(create func() (*chunks, error)) *lazyChunks {
	return &lazyChunks{create: create, opening: make(chan struct{}, 1)}
}

func (l *lazyChunks) open() error {
	l.opening <- struct{}{}
	defer func() { <-l.opening }()
	if l.Load() != nil {
		return nil
	}
	c, err := l.create()
	l.Store(c)
	return err
}

func (l *lazyChunks) write(records []record) error {
	if err := l.open(); err != nil {
		return err
	}
	return l.Load().write(records)
}

func (l *lazyChunks) read(id store.DiskID, size int) ([]byte, error) { return l.Load().read(id, size) }

func (l *lazyChunks) remove(ctx context.Context, ids []store.DiskID) error {
	if c := l.Load(); c != nil {
		return c.remove(ctx, ids)
	}
	return nil
}

func (l *lazyChunks) close() error {
	if c := l.Load(); c != nil {
		return c.close()
	}
	return nil
}
