package watch

import (
	"context"
	"io"
)

// largePageSize is twice that of a page of real pods.
const largePageSize = 8 << 20

// pageBody lets only one page of a source at a time grow past largePageSize.
// Else every part could hold maxPageSize at once.
type pageBody struct {
	io.ReadCloser
	ctx   context.Context
	slot  chan struct{} // the source's only one
	size  int
	holds bool
}

func (b *pageBody) Read(p []byte) (int, error) {
	if b.size > largePageSize && !b.holds {
		select {
		case b.slot <- struct{}{}:
			b.holds = true
		case <-b.ctx.Done():
			return 0, context.Cause(b.ctx)
		}
	}
	n, err := b.ReadCloser.Read(p)
	b.size += n
	return n, err
}

func (b *pageBody) Close() error {
	if b.holds {
		b.holds = false
		<-b.slot
	}
	return b.ReadCloser.Close()
}
