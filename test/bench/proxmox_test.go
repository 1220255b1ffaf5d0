package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

const hosts, guests = 32, 10_000

func BenchmarkProxmox(b *testing.B) {
	server := pvetest.NewServer(b, largeCluster(guests))
	ours := launch(b, nil, server.Flags("pve00")...)
	// The last series come once each guest has been looked up, at a gentle
	// rate, which takes about half an hour. -short does not wait for those.
	ours.prefix, ours.series = "pvestack_guest_snapshots{", guests
	if testing.Short() {
		ours.prefix, ours.series = "pvestack_guest_pressure_ratio{", 6*guests
	}
	ours.await(b, 30*time.Second)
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
