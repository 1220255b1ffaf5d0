package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/singleflight"

	"github.com/pvestack/pvestack_exporter/internal/expo"
)

const (
	// chunkSize is how much of a reply is allocated, and sent, at a time.
	chunkSize = 32 << 10
	// While more than patientSends replies are on their way, the further clients
	// are dropped once they have taken nothing for stallTime.
	patientSends = 4
	stallTime    = 2 * time.Second
)

// scrapeQueue keeps the memory of many scrapes near that of one. One scrape at a
// time has its samples in memory. It turns them into a compressed reply, so that
// a slow client holds little and delays nobody.
type scrapeQueue struct {
	reads   singleflight.Group
	turn    chan *expo.Gzip // holds the compressor while nobody encodes
	sending atomic.Int32
}

func newScrapeQueue() *scrapeQueue {
	q := &scrapeQueue{turn: make(chan *expo.Gzip, 1)}
	q.turn <- expo.NewGzip()
	return q
}

// gzipped is a compressed reply. It is in chunks, since a buffer that doubles
// would leave twice its size as garbage.
type gzipped [][]byte

func (g *gzipped) Write(chunk []byte) (int, error) {
	*g = append(*g, bytes.Clone(chunk))
	return len(chunk), nil
}

// do reads the sources and encodes the result. Scrapes of one key that arrive
// before the read has ended share it, and so the reply. A later one gets a new read.
// ctx must have a deadline.
func (q *scrapeQueue) do(ctx context.Context, key string, read func(context.Context) (expo.Scrape, error), encode func(io.Writer, expo.Scrape) error) (gzipped, error) {
	deadline, _ := ctx.Deadline()
	results := q.reads.DoChan(key, func() (_ any, err error) {
		defer func() {
			// net/http does not guard this goroutine.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
		}()
		// The read serves every scrape that joins it, so no one of them may cancel it.
		shared, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		q.awaitTurn(time.Until(deadline) / 4)
		scrape, err := read(shared)
		q.reads.Forget(key)
		if err != nil {
			return nil, err
		}
		return q.compress(func(out io.Writer) error { return encode(out, scrape) })
	})
	// The deadline is the sources'. Only a client that has left ends the wait.
	for done := ctx.Done(); ; done = nil {
		select {
		case result := <-results:
			body, _ := result.Val.(gzipped)
			return body, result.Err
		case <-done:
			if errors.Is(ctx.Err(), context.Canceled) {
				return nil, ctx.Err()
			}
		}
	}
}

// awaitTurn holds back a read while others encode, so that snapshots do not pile
// up. It does not keep the turn, since a source may hang.
func (q *scrapeQueue) awaitTurn(limit time.Duration) {
	select {
	case compressor := <-q.turn:
		q.turn <- compressor
	case <-time.After(limit):
	}
}

func (q *scrapeQueue) compress(encode func(io.Writer) error) (gzipped, error) {
	compressor := <-q.turn
	defer func() {
		compressor.Reset(nil) // or it would keep the reply
		q.turn <- compressor
	}()
	var body gzipped
	chunks := bufio.NewWriterSize(&body, chunkSize)
	compressor.Reset(chunks)
	err := cmp.Or(encode(compressor), compressor.Close(), chunks.Flush())
	return body, err
}

// send writes the reply, and inflates it for a client that does not take gzip.
func (q *scrapeQueue) send(w http.ResponseWriter, r *http.Request, status int, body gzipped) error {
	var out io.Writer = w
	defer q.sending.Add(-1)
	if q.sending.Add(1) > patientSends {
		deadline, _ := r.Context().Deadline()
		out = impatientWriter{w, deadline.Add(writeTime)}
	}
	chunks := net.Buffers(slices.Clone(body)) // reading empties the list
	if acceptsGzip(r.Header.Get("Accept-Encoding")) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(status)
		_, err := chunks.WriteTo(out)
		return err
	}
	inflated, err := gzip.NewReader(&chunks)
	if err != nil {
		return err
	}
	w.WriteHeader(status)
	_, err = inflated.WriteTo(out)
	return err
}

// impatientWriter fails once a write has taken stallTime.
type impatientWriter struct {
	http.ResponseWriter
	latest time.Time
}

func (w impatientWriter) Write(data []byte) (int, error) {
	// Only a test's recorder has no deadline to set.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(min(stallTime, time.Until(w.latest))))
	return w.ResponseWriter.Write(data)
}

func acceptsGzip(header string) bool {
	for item := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(header, " ", "")), ",") {
		if coding, weight, weighted := strings.Cut(item, ";q="); coding == "gzip" {
			value, _ := strconv.ParseFloat(weight, 64)
			return !weighted || value > 0
		}
	}
	return false
}
