package source_test

import (
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

type changingFiles struct{ atomic.Pointer[fstest.MapFS] }

func (f *changingFiles) Open(name string) (fs.File, error) { return f.Load().Open(name) }

// withSkew starts each reader on hosts whose clocks are off. Its pass lets time
// go by, in which the hosts write statistics or not.
func withSkew(t *testing.T, skew int64, test func(t *testing.T, e *stacktest.Exporter, pass func(seconds int64, writing bool))) {
	t.Helper()
	for _, reader := range []string{"files", "API"} {
		t.Run(reader, func(t *testing.T) {
			cluster := pvetest.Small()
			cluster.Time = time.Now().Unix()
			for i := range cluster.Hosts {
				cluster.Hosts[i].Skew = skew
			}
			files := &changingFiles{}
			files.Store(new(cluster.Files()))
			server := pvetest.NewServer(t, cluster)
			c := stacktest.API(server, "pve1")
			if reader == "files" {
				c.Proxmox[0] = config.Proxmox{Dir: "pve", FS: files}
			}
			e := stacktest.Start(t, c)
			test(t, e, func(seconds int64, writing bool) {
				if writing {
					server.Update(func(s *pvetest.State) {
						s.Time += seconds
						files.Store(new(s.Files()))
					})
				}
				e.Advance(time.Duration(seconds) * time.Second)
			})
		})
	}
}

func wantLogged(t *testing.T, e *stacktest.Exporter, text string, times int) {
	t.Helper()
	if strings.Count(e.Log(), text) != times {
		t.Errorf("want %q %d times in:\n%s", text, times, e.Log())
	}
}

func TestSampleFromTheFutureGoesStale(t *testing.T) {
	t.Parallel()
	withSkew(t, 3600, func(t *testing.T, e *stacktest.Exporter, pass func(int64, bool)) {
		t.Helper()
		pass(60, false) // real time passes too
		e.Scrape(t).Want(t, `guest_running{vmid="101"} 1`)
		pass(61, false)
		e.Scrape(t).Want(t, "guest_state{vmid=\"101\",state=\"unknown\"} 1\n host_cpu_usage_cores absent\n storage_active absent")
		wantLogged(t, e, "ahead of it", 3)
		wantLogged(t, e, "too old", 1)
	})
}

func TestSamplesOfASlowClockCountOnceTheyAdvance(t *testing.T) {
	t.Parallel()
	withSkew(t, -150, func(t *testing.T, e *stacktest.Exporter, pass func(int64, bool)) {
		t.Helper()
		e.Scrape(t).Want(t, `guest_state{vmid="101",state="unknown"} 1`)
		wantLogged(t, e, "clock is behind", 1)
		for range 3 {
			pass(15, true)
			e.Scrape(t).Want(t, "guest_running{vmid=\"101\"} 1\n storage_active{pve_host=\"pve1\",storage=\"nas\"} 1")
		}
		wantLogged(t, e, "behind it", 3)
	})
}
