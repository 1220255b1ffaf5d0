package server

import (
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/pvestack/pvestack_exporter/internal/report"
)

func TestRefusalsAreLoggedWithoutAFlood(t *testing.T) {
	var log strings.Builder
	s := &server{Options: Options{MaxRequests: 1, Logger: slog.New(slog.NewTextHandler(&log, nil))}, refusals: rate.Sometimes{Interval: time.Hour}}
	limit := s.newLimit(scrapeTimeout)
	limit(func(_ http.ResponseWriter, r *http.Request) {
		for range 3 {
			reply := httptest.NewRecorder()
			limit(nil)(reply, r)
			if reply.Code != http.StatusServiceUnavailable {
				t.Errorf("got %d", reply.Code)
			}
		}
	})(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
	if strings.Count(log.String(), "--web.max-requests") != 1 {
		t.Errorf("got:\n%s", &log)
	}
}

func TestJSONThatCannotBeWrittenIsAnError(t *testing.T) {
	s, reply := &server{Options: Options{Logger: slog.New(slog.DiscardHandler)}}, httptest.NewRecorder()
	sendJSON(s, reply, &report.Report{Time: time.Unix(math.MaxInt32<<16, 0)}, nil)
	if reply.Code != http.StatusInternalServerError || reply.Body.Len() == 0 {
		t.Errorf("got %d %q", reply.Code, reply.Body)
	}
}

func TestPagesTakeNoSlotOfAScrape(t *testing.T) {
	s := &server{Options: Options{MaxRequests: 1, Logger: slog.New(slog.DiscardHandler)}}
	page, scrape := s.newLimit(scrapeTimeout), s.newLimit(scrapeTimeout)
	scraped := false
	page(scrape(func(http.ResponseWriter, *http.Request) { scraped = true }))(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
	if !scraped {
		t.Error("the scrape was refused")
	}
}
