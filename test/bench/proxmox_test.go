package bench

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const hosts, guests = 32, 10_000

// BenchmarkProxmox gives the time of all first lookups, and then the cost of a scrape.
func BenchmarkProxmox(b *testing.B) {
	server := pvetest.NewServer(b, largeCluster(guests))
	// No two reads give the same values.
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/cluster/resources") {
				server.Update(func(s *pvetest.State) { s.Tick() })
			}
			return false
		}
	})
	ours := launch(b, nil, server.Flags("pve00")...)
	for _, prefix := range []string{"pvestack_guest_onboot{", "pvestack_guest_agent_up{", "pvestack_guest_snapshots{"} {
		ours.prefix, ours.series = prefix, guests
		ours.await(b, 10*time.Second)
	}
	b.Run("first-lookups", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours.startup.Minutes(), "minutes")
		b.ReportMetric(float64(server.MaxInFlight()), "calls-at-once")
	})
	all := []*contender{ours}
	if path, ok := peer(b, "prometheus-pve-exporter", "PVESTACK_BENCH_PVE_EXPORTER"); ok {
		config := fmt.Sprintf("default: {user: monitor@pve, token_name: exporter, token_value: %s, verify_ssl: %s}", pvetest.Secret, server.CAFile)
		address, target := rig.FreeAddress(b), strings.TrimPrefix(server.URL("pve00"), "https://")
		c := &contender{name: "prometheus-pve-exporter", started: time.Now(), url: "http://" + address + "/pve?node=0&target=" + target}
		c.prefix, c.series = "pve_guest_info{", guests
		c.process = rig.Start(b, exec.Command(path, "--config.file="+rig.WriteFile(b, "pve.yml", config), "--web.listen-address="+address))
		defer c.process.Stop(syscall.SIGINT) // which ends its worker too
		c.await(b, time.Second)
		all = append(all, c)
	}
	measure(b, all)
	report(b, all)
}

// largeCluster gives each VM an agent, so that every collector has work.
func largeCluster(guests int) *pvetest.Cluster {
	c := pvetest.Large(hosts, guests)
	c.Health.Agents = map[int][]pvetest.Filesystem{}
	for i := range c.Guests {
		g := &c.Guests[i]
		g.Config = map[string]string{"agent": "1"}
		c.Health.Agents[g.VMID] = []pvetest.Filesystem{{Device: "sda1", Mountpoint: "/", Type: "ext4", Total: 32 * pvetest.GiB, Used: g.MemoryUsed}}
	}
	return c
}
