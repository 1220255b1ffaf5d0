package watch

import (
	"io"
	"time"
)

const (
	// batchTime is the most that a change is held back.
	batchTime = 250 * time.Millisecond
	// A read that takes minQuiet shows that no event was waiting.
	minQuiet = 5 * time.Millisecond
)

// batchReader lets the events of a quiet watch gather, since waking up for one
// costs more than decoding it. HTTP/2 buffers 4 MiB of them meanwhile.
type batchReader struct{ events io.Reader }

func (r batchReader) Read(data []byte) (int, error) {
	start := time.Now()
	n, err := r.events.Read(data)
	if err == nil && time.Since(start) >= minQuiet {
		time.Sleep(batchTime)
	}
	return n, err
}
