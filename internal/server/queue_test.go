package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/expo"
)

// slowScrapes number their replies by the read that they come from.
type slowScrapes struct {
	*scrapeQueue
	t               *testing.T
	reads, encoding atomic.Int32
}

func newSlowScrapes(t *testing.T) *slowScrapes {
	t.Helper()
	return &slowScrapes{scrapeQueue: newScrapeQueue(), t: t}
}

// get returns the reply of a scrape whose read takes readTime, and whose encoding takes a second.
func (s *slowScrapes) get(ctx context.Context, key string, readTime time.Duration) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var number int32
	body, err := s.do(ctx, key, func(ctx context.Context) (expo.Scrape, error) {
		number = s.reads.Add(1)
		time.Sleep(readTime)
		return expo.Scrape{}, ctx.Err()
	}, func(out io.Writer, _ expo.Scrape) error {
		defer s.encoding.Add(-1)
		if s.encoding.Add(1) > 1 {
			s.t.Error("two scrapes are encoded at once")
		}
		time.Sleep(time.Second)
		_, err := fmt.Fprint(out, "read ", number)
		return err
	})
	if err != nil {
		return err.Error()
	}
	reply := httptest.NewRecorder()
	if err := s.send(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), http.StatusOK, body); err != nil {
		s.t.Error(err)
	}
	return reply.Body.String()
}

func TestScrapesShareOnlyAReadThatHasNotEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowScrapes(t)
		var clients sync.WaitGroup
		// The first read ends at 1000 ms and its encoding at 2000, when the second read starts.
		for start, want := range map[time.Duration]string{0: "read 1", 900: "read 1", 1100: "read 2", 1900: "read 2", 2900: "read 2", 9000: "read 3"} {
			clients.Go(func() {
				time.Sleep(start * time.Millisecond)
				if got := s.get(t.Context(), "key", time.Second); got != want {
					t.Errorf("the scrape at %d ms got %q, want %q", start, got, want)
				}
			})
		}
		clients.Wait()
	})
}

func TestAHungReadDelaysNoOtherScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSlowScrapes(t), time.Now()
		var clients sync.WaitGroup
		clients.Go(func() { s.get(t.Context(), "hung", 50*time.Second) })
		synctest.Wait()
		for i := range 3 {
			clients.Go(func() {
				if s.get(t.Context(), fmt.Sprint(i), 0); time.Since(start) > 3*time.Second {
					t.Errorf("three encodings of a second took %v", time.Since(start))
				}
			})
		}
		clients.Wait()
	})
}

func TestAClientThatLeavesFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowScrapes(t)
		ctx, leave := context.WithCancel(t.Context())
		first := make(chan string, 1)
		go func() { first <- s.get(ctx, "key", 5*time.Second) }()
		synctest.Wait()
		time.AfterFunc(time.Second, leave)
		if second, left := s.get(t.Context(), "key", 0), <-first; second != "read 1" || left != context.Canceled.Error() {
			t.Errorf("the one that left got %q, and the other %q", left, second)
		}
	})
}

func TestAPanicCostsOneScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowScrapes(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := s.do(ctx, "key", func(context.Context) (expo.Scrape, error) { return expo.Scrape{}, nil }, func(io.Writer, expo.Scrape) error { panic("bug") })
		if next := s.get(ctx, "key", 0); err == nil || !strings.Contains(err.Error(), "bug") || next != "read 1" {
			t.Errorf("got %v, and then %q", err, next)
		}
	})
}

// deafClient takes nothing, so a write lasts until its deadline.
type deafClient struct {
	http.ResponseWriter
	deadline time.Time
}

func (c *deafClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *deafClient) Write([]byte) (int, error) {
	time.Sleep(time.Until(c.deadline))
	return 0, os.ErrDeadlineExceeded
}

func TestOnlyAFewClientsMayStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowScrapes(t)
		ctx, cancel := context.WithTimeout(t.Context(), defaultTimeout)
		defer cancel()
		r := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		r.Header.Set("Accept-Encoding", "gzip")
		var clients sync.WaitGroup
		for range 40 {
			clients.Go(func() {
				if err := s.send(&deafClient{httptest.NewRecorder(), time.Now().Add(writeTime)}, r, http.StatusOK, gzipped{{1}}); !errors.Is(err, os.ErrDeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			})
		}
		time.Sleep(stallTime + time.Millisecond)
		if n := s.sending.Load(); n != patientSends {
			t.Errorf("%d clients are still served", n)
		}
		clients.Wait()
	})
}

func TestAcceptsGzip(t *testing.T) {
	for header, want := range map[string]bool{
		"gzip": true, "deflate, GZIP, br": true, "zstd;q=1, gzip; q=0.5": true, "": false, "identity": false, "gzip;q=0": false, "x-gzipped": false,
	} {
		if got := acceptsGzip(header); got != want {
			t.Errorf("%q: got %v", header, got)
		}
	}
}
