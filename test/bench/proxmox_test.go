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
	server := pvetest.NewServer(b, pvetest.Large(hosts, guests))
	b.Run("pvestack", func(b *testing.B) {
		c := launch(b, nil, server.Flags("pve00")...)
		// The last series come once each guest has been looked up, at a gentle
		// rate, which takes about 20 minutes. -short does not wait for those.
		c.prefix, c.series = "pvestack_guest_snapshots{", guests
		if testing.Short() {
			c.prefix, c.series = "pvestack_guest_pressure_ratio{", 6*guests
		}
		c.await(b, 15*time.Second)
		c.measure(b)
	})
	withPeer(b, "prometheus-pve-exporter", "PVESTACK_BENCH_PVE_EXPORTER", func(b *testing.B, path string) {
		b.Helper()
		config := fmt.Sprintf("default: {user: monitor@pve, token_name: exporter, token_value: %s, verify_ssl: %s}", pvetest.Secret, server.CAFile)
		address, target := rig.FreeAddress(b), strings.TrimPrefix(server.URL("pve00"), "https://")
		c := contender{started: time.Now(), url: "http://" + address + "/pve?node=0&target=" + target, prefix: "pve_guest_info{", series: guests}
		c.process = rig.Start(b, exec.Command(path, "--config.file="+rig.WriteFile(b, "pve.yml", config), "--web.listen-address="+address))
		defer c.process.Stop(syscall.SIGINT) // which ends its worker too
		c.await(b, time.Second)
		c.measure(b)
	})
}
