package watch

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// slowReader has a byte after each wait, and then ends.
type slowReader []time.Duration

func (r *slowReader) Read([]byte) (int, error) {
	if len(*r) == 0 {
		time.Sleep(time.Second)
		return 0, io.EOF
	}
	time.Sleep((*r)[0])
	*r = (*r)[1:]
	return 1, nil
}

func TestOnlyAQuietWatchIsHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		n, err := io.Copy(io.Discard, batchReader{&slowReader{time.Second, 0, time.Millisecond, 0}})
		if took, want := time.Since(start), 2251*time.Millisecond; n != 4 || err != nil || took != want {
			t.Errorf("got %d bytes and %v after %v, want 4 after %v", n, err, took, want)
		}
	})
}
