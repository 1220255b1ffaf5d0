package watch

import (
	"context"
	"net"
	"sync"
	"time"
)

const (
	// batchTime is the most that a change is held back.
	batchTime = 500 * time.Millisecond
	// After minFlood bytes in one go, nothing is held back until a read has had to wait for minQuiet.
	// So batches cannot make the exporter fall behind a busy cluster.
	minFlood = 256 << 10
	minQuiet = 5 * time.Millisecond
	// maxBatchSize is how much the socket can gather, and as much as HTTP/2 lets one watch send ahead.
	maxBatchSize = 4 << 20
)

// batcher lets the events of quiet watches gather in their socket, since waking up for one costs
// several times as much as decoding it. Lists and probes share that socket, and are never held back.
type batcher struct {
	mu       sync.Mutex
	requests int           // those that wait for a reply
	hurried  chan struct{} // closed while there are any
}

func newBatcher() *batcher { return &batcher{hurried: make(chan struct{})} }

// hurry stops the batching until done is called.
func (b *batcher) hurry() (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.requests == 0 {
		close(b.hurried)
	}
	b.requests++
	return sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.requests--
		if b.requests == 0 {
			b.hurried = make(chan struct{})
		}
	})
}

// wait returns after batchTime, or as soon as a request waits for its reply.
func (b *batcher) wait() {
	b.mu.Lock()
	hurried := b.hurried
	b.mu.Unlock()
	select {
	case <-hurried:
	case <-time.After(batchTime):
	}
}

// dial has the timeouts of client-go's own dialer.
func (b *batcher) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &batchConn{Conn: conn, batcher: b, wakeAt: func(bytes int) error { return setLowWaterMark(conn, bytes) }}, nil
}

// batchConn waits each time that it has emptied its socket, so that the next reads find more.
type batchConn struct {
	net.Conn
	batcher *batcher
	// wakeAt sets how many bytes must have come before the kernel wakes the process.
	wakeAt func(bytes int) error

	emptied bool // by the last read
	rare    bool // the last event came too long after the one before it to share a batch
	flowed  int  // bytes since the last wait, or the last quiet moment
}

func (c *batchConn) Read(data []byte) (int, error) {
	if c.emptied && !c.rare && c.flowed < minFlood && c.wakeAt(maxBatchSize) == nil {
		c.batcher.wait()
		c.flowed = 0
		if err := c.wakeAt(1); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	n, err := c.Conn.Read(data)
	if waited := time.Since(start); waited >= minQuiet {
		c.flowed, c.rare = 0, waited >= batchTime
	}
	c.emptied = n < len(data)
	c.flowed += n
	return n, err
}
