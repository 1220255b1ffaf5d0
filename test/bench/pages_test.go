package bench

import (
	"context"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
	"github.com/pvestack/pvestack_exporter/test/rig"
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

// BenchmarkAssessment gives the work behind those figures, for a profile.
func BenchmarkAssessment(b *testing.B) {
	e := stacktest.Launch(b, &config.Config{
		Proxmox:    []config.Proxmox{{Dir: largeCluster(guests).Write(b, b.TempDir()), MaxSampleAge: new(config.Duration(0))}},
		Kubernetes: []config.Kubernetes{{Dumps: config.List{writeDump(b, 5_000, 150_000, 20_000)}}},
	})
	e.Sources.Await(b.Context(), func(health.Progress) {})
	options := check.Options{Enabled: collector.OnByDefault}
	var latest *assessment.Assessment
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"first", func() { latest = assessment.New(e.Sources.Snapshot(b.Context(), e.Collectors.Needs()), options, nil) }},
		{"unchanged", func() {
			latest = assessment.New(e.Sources.Snapshot(b.Context(), e.Collectors.Needs()), options, latest)
		}},
		{"findings", func() { latest.Findings() }},
		{"plan", func() {
			_, err := plan.New(b.Context(), outage.New(latest.Snapshot), plan.Options{Options: options})
			rig.Must(b, err)
		}},
	} {
		before := ownCPU(b)
		pprof.Do(b.Context(), pprof.Labels("step", step.name), func(context.Context) { step.run() })
		b.ReportMetric(float64((ownCPU(b) - before).Milliseconds()), step.name+"-cpu-ms")
	}
	b.ReportMetric(0, "ns/op")
}
