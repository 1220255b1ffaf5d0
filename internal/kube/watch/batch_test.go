package watch

import (
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// arrival is what one read of a socket finds, and how long it waits for that.
type arrival struct {
	size int
	wait time.Duration
}

type slowConn struct {
	net.Conn
	next arrival
}

func (c *slowConn) Read([]byte) (int, error) {
	time.Sleep(c.next.wait)
	return c.next.size, nil
}

func TestOnlyAQuietWatchIsHeldBack(t *testing.T) {
	const full = minFlood / 2 // the size of the reader's buffer
	event, flood := arrival{size: 1}, []arrival{{size: full}, {size: full}, {size: 1}}
	for name, test := range map[string]struct {
		reads     []arrival
		meanwhile func(*batcher)
		socketErr error
		held      time.Duration // before the read after those
	}{
		"after an event":         {reads: []arrival{event}, held: batchTime},
		"while there is more":    {reads: []arrival{{size: full}}},
		"after a rare event":     {reads: []arrival{{size: full, wait: batchTime}, event}},
		"once they come faster":  {reads: []arrival{{size: 1, wait: batchTime}, {size: 1, wait: batchTime / 2}}, held: batchTime},
		"in a flood":             {reads: append(flood, event)},
		"once a flood has ended": {reads: append(flood, arrival{size: 1, wait: minQuiet}), held: batchTime},
		"without support":        {reads: []arrival{event}, socketErr: errors.ErrUnsupported},
		"after a reply":          {reads: []arrival{event}, meanwhile: func(b *batcher) { b.hurry()() }, held: batchTime},
		"before the second reply": {reads: []arrival{event}, meanwhile: func(b *batcher) {
			b.hurry()
			done := b.hurry()
			done()
			done()
		}},
		"until a request is sent": {reads: []arrival{event}, held: batchTime / 5, meanwhile: func(b *batcher) {
			time.AfterFunc(batchTime/5, func() { b.hurry() })
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			socket, wakeAt := &slowConn{}, 1
			conn := &batchConn{Conn: socket, batcher: newBatcher(), wakeAt: func(bytes int) error {
				if test.socketErr == nil {
					wakeAt = bytes
				}
				return test.socketErr
			}}
			read := func(next arrival) {
				socket.next = next
				if n, err := conn.Read(make([]byte, full)); n != next.size || err != nil || wakeAt != 1 {
					t.Errorf("%s: got %d bytes and %v, and the socket waits for %d", name, n, err, wakeAt)
				}
			}
			for _, next := range test.reads {
				read(next)
			}
			if test.meanwhile != nil {
				test.meanwhile(conn.batcher)
			}
			start := time.Now()
			read(event)
			if held := time.Since(start); held != test.held {
				t.Errorf("%s: held for %v, want %v", name, held, test.held)
			}
		})
	}
}
