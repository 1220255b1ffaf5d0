package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// direct hands requests to a handler with no network between, so that synctest can tell when all of them wait.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	d.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func TestScrapesShareAtMostFourCalls(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	synctest.Test(t, func(t *testing.T) {
		s := newStepper(t, server, time.Now(), collector.OnByDefault)
		s.reader.client.Transport = direct{server.Handler("pve1")}
		s.step(0)
		server.Calls()

		release := make(chan struct{})
		server.Update(func(s *pvetest.State) {
			s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/resources") {
					<-release
				}
				return false
			}
		})
		var scrapes sync.WaitGroup
		for range 20 {
			scrapes.Go(func() {
				if s.read() == nil {
					t.Error("a scrape got no cluster")
				}
			})
		}
		synctest.Wait()
		close(release)
		scrapes.Wait()
		if calls := server.Calls(); len(calls) > 4 || server.MaxInFlight() > 2 {
			t.Errorf("%d at once, of %v", server.MaxInFlight(), calls)
		}
	})
}
