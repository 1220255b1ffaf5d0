package bench

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/server"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkInProcess is for -cpuprofile and -memprofile, since the binary serves no profiles.
func BenchmarkInProcess(b *testing.B) {
	b.Run("kubernetes", func(b *testing.B) {
		c := &config.Config{Kubernetes: []config.Kubernetes{{Kubeconfig: loadedCluster(b).Kubeconfig}}}
		b.Run("start", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				stacktest.Start(b, c).Sources.Close()
			}
		})
		b.Run("scrape", func(b *testing.B) { scrapeInProcess(b, stacktest.Start(b, c)) })
	})
	b.Run("scale", func(b *testing.B) {
		scrapeInProcess(b, stacktest.Start(b, &config.Config{
			Proxmox:    []config.Proxmox{{Dir: pvetest.Large(hosts, guests).Write(b, b.TempDir()), MaxSampleAge: new(config.Duration(0))}},
			Kubernetes: []config.Kubernetes{{Dumps: config.List{writeDump(b, 5_000, 150_000, 20_000)}}},
		}))
	})
	b.Run("proxmox", func(b *testing.B) {
		api := pvetest.NewServer(b, pvetest.Large(hosts, guests))
		// A recorded reply keeps the test server out of the profile.
		resources := api.Reply("/cluster/resources")
		api.Update(func(s *pvetest.State) {
			s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
				hit := r.URL.Path == "/api2/json/cluster/resources"
				if hit {
					_, _ = w.Write(resources)
				}
				return hit
			}
		})
		e := stacktest.Launch(b, stacktest.API(api, "pve00"))
		// By then the hosts' lookups are done, and those of the guests have begun.
		rig.Eventually(b, time.Minute, func() error {
			if p := e.Sources.Progress(); !p.Tried || p.Pending > 2*guests-500 {
				return errors.New("still loading")
			}
			return nil
		})
		scrapeInProcess(b, e)
	})
}

func scrapeInProcess(b *testing.B, e *stacktest.Exporter) {
	b.Helper()
	handler, err := server.New(server.Options{Sources: e.Sources, Collectors: e.Collectors, Own: prometheus.NewRegistry(), MetricsPath: "/metrics", Logger: slog.New(slog.DiscardHandler)})
	rig.Must(b, err)
	req := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	req.Header.Set("Accept-Encoding", "gzip")
	b.ReportAllocs()
	for b.Loop() {
		handler.ServeHTTP(&httptest.ResponseRecorder{}, req)
	}
}
