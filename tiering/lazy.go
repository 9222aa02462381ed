package tiering

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/fakestash/fakestash/store/page"
)

// lazyChunks is a disk that starts Badger at its first write.
type lazyChunks struct {
	atomic.Pointer[chunks]
	create  func() (*chunks, error)
	opening chan struct{} // a semaphore around create
	// A panic can leave Badger's own locks held, and then even closing it would hang.
	wrecked atomic.Bool
}

var errWrecked = errors.New("the disk tier has met a damaged file, and is out of use until the server restarts")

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

// use runs work on Badger, if that has been started.
func (l *lazyChunks) use(work func(*chunks) error) error {
	c := l.Load()
	if c == nil {
		return nil
	}
	if l.wrecked.Load() {
		return errWrecked
	}
	panicked := true
	defer func() { l.wrecked.CompareAndSwap(false, panicked) }()
	err := work(c)
	panicked = false
	return err
}

func (l *lazyChunks) write(records []record) error {
	if err := l.open(); err != nil {
		return err
	}
	return l.use(func(c *chunks) error { return c.write(records) })
}

func (l *lazyChunks) read(id page.ID, size int) (data []byte, err error) {
	if l.Load() == nil {
		return nil, errors.New("nothing has been written to disk")
	}
	err = l.use(func(c *chunks) (err error) {
		data, err = c.read(id, size)
		return err
	})
	return data, err
}

func (l *lazyChunks) remove(ctx context.Context, ids []page.ID) error {
	return l.use(func(c *chunks) error { return c.remove(ctx, ids) })
}

func (l *lazyChunks) close() error { return l.use((*chunks).close) }

func (l *lazyChunks) started() bool { return l.Load() != nil }
