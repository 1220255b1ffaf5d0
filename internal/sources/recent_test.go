package sources_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestRecentReadHasTheHealthOfItsOwnTime(t *testing.T) {
	server := pvetest.NewServer(t, pvetest.Small())
	release := make(chan struct{})
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/ha/rules") {
				select {
				case <-release:
				case <-r.Context().Done():
				}
			}
			return false
		}
	})
	e := stacktest.Launch(t, stacktest.API(server, "pve1"))
	releaseOnce := sync.OnceFunc(func() { close(release) })
	e.Sources.Await(t.Context(), func(p health.Progress) {
		if p.Tried && p.Pending == 1 {
			releaseOnce()
		}
	})

	got := e.Sources.RecentSnapshot(t.Context(), e.Collectors.Needs(), time.Hour).Proxmox[0]
	up := slices.ContainsFunc(got.Parts, func(p health.Part) bool { return p.Name == proxmox.PartHARules && p.Up })
	if shown := got.Cluster.HARules != nil; up != shown {
		t.Errorf("of the HA rules, up is %t and shown is %t", up, shown)
	}
}
