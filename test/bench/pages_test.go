package bench

import (
	"context"
	"maps"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// view is a page or a reply of the API.
type view struct {
	name, path string
	isNew      bool // the baseline lacks it
}

func (v view) of(c *contender) string { return strings.TrimSuffix(c.url, "/metrics") + v.path }

func views() []view {
	return []view{
		{name: "overview", path: "/"},
		{name: "host", path: "/?pve_host=pve00"},
		{name: "plan-json", path: "/api/v1/plan"},
		{name: "stack-json", path: "/api/v1/stack"},
		{name: "plan-page", path: "/?plan=1", isNew: true},
		{name: "plan-script", path: "/api/v1/plan?output=script", isNew: true},
		{name: "advice", path: "/api/v1/advice", isNew: true},
	}
}

// BenchmarkPages gives what each view of the largest stack costs, and a minute in which nobody asks and nothing changes.
// Each round begins with a pause in which the assessment is renewed, and then asks once for each view.
// Another view comes first each time, and pays for whatever the views share.
func BenchmarkPages(b *testing.B) {
	const rounds, pause = 3, 100 * time.Second
	all := launchWithBaseline(b, 10)
	millis := map[string][]float64{} // by what is measured, and then by contender
	add := func(name string, i int, work func()) {
		if millis[name] == nil {
			millis[name] = make([]float64, len(all))
		}
		before := cpuMillis(b, all[i].process)
		work()
		millis[name][i] += (cpuMillis(b, all[i].process) - before) / rounds
	}
	idle := make([]float64, len(all))
	for round := range rounds {
		for i, c := range all {
			idle[i] -= cpuMillis(b, c.process) / (rounds * pause).Minutes()
		}
		time.Sleep(pause)
		for i, c := range all {
			idle[i] += cpuMillis(b, c.process) / (rounds * pause).Minutes()
		}
		for _, v := range slices.Concat(views()[round:], views()[:round]) {
			for i, c := range all {
				if i == 0 || !v.isNew {
					add(v.name, i, func() { readAll(b, v.of(c)) })
				}
			}
		}
		all[0].change()
	}
	millis["idle-minute"] = idle
	for _, name := range slices.Sorted(maps.Keys(millis)) {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(millis[name][0], "cpu-ms")
			if len(all) > 1 && millis[name][1] > 0 {
				b.ReportMetric(millis[name][1], "baseline-cpu-ms")
				b.ReportMetric(millis[name][0]/millis[name][1], "of-baseline-cpu")
			}
		})
	}
}

// BenchmarkViewers gives the peak memory when forty clients ask for a view of the largest stack at once, over that for one.
func BenchmarkViewers(b *testing.B) {
	c := launch(b, nil, fileFlags(b, largeCluster(guests), writeDump(b, 5_000, 150_000, 20_000))...)
	c.prefix, c.series = "pvestack_host_loss_safe{", hosts
	c.await(b, time.Second)
	for _, v := range views() {
		b.Run(v.name, func(b *testing.B) {
			target := v.of(c)
			resetPeak(b, c.process)
			readAll(b, target)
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
	enabled := map[string]bool{} // as the program does, since OnByDefault is too slow to ask for each guest
	for name := range collector.All {
		enabled[name] = collector.OnByDefault(name)
	}
	options := check.Options{Enabled: func(name string) bool { return enabled[name] }}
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
			_, err := plan.New(b.Context(), latest.Model(), plan.Options{Options: options})
			rig.Must(b, err)
		}},
	} {
		before := ownCPU(b)
		pprof.Do(b.Context(), pprof.Labels("step", step.name), func(context.Context) { step.run() })
		b.ReportMetric(float64((ownCPU(b) - before).Milliseconds()), step.name+"-cpu-ms")
	}
	b.ReportMetric(0, "ns/op")
}
