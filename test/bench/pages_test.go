package bench

import (
	"strings"
	"sync"
	"testing"
	"time"
)

// BenchmarkPages gives what each view of the largest stack costs, for one client and for forty at once,
// and what it costs to keep the assessment while nothing changes.
func BenchmarkPages(b *testing.B) {
	c := launch(b, nil, fileFlags(b, largeCluster(guests), writeDump(b, 5_000, 150_000, 20_000))...)
	c.prefix, c.series = "pvestack_host_loss_verdict{", 4*hosts
	c.await(b, time.Second)
	b.Run("idle-minute", func(b *testing.B) {
		before := cpuMillis(b, c.process)
		time.Sleep(time.Minute)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(cpuMillis(b, c.process)-before, "cpu-ms")
	})
	for _, view := range []struct{ name, path string }{
		{"overview", "/"}, {"host", "/?pve_host=pve00"}, {"json", "/api/v1/stack"}, {"plan", "/?plan=1"},
	} {
		b.Run(view.name, func(b *testing.B) {
			target := strings.TrimSuffix(c.url, "/metrics") + view.path
			resetPeak(b, c.process)
			before := cpuMillis(b, c.process)
			readAll(b, target)
			b.ReportMetric(cpuMillis(b, c.process)-before, "one-cpu-ms")
			readAll(b, c.url)
			alone := peakMiB(b, c.process)

			var clients sync.WaitGroup
			for range 40 {
				clients.Go(func() { readAll(b, target) })
			}
			readAll(b, c.url) // fails if the crowd costs the scrape
			clients.Wait()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(alone, "alone-MiB")
			b.ReportMetric(peakMiB(b, c.process)/alone, "times-alone")
		})
	}
}
