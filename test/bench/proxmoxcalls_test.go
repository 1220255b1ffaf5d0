package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// The period of a guest's lookups is a second for each guest, and that of its agent at least 10 minutes. So 600
// guests take as many calls in an hour as 10,000 do, and every lookup of theirs comes once in a window of 10 minutes.
// The window misses the lookups that are rarer than that: about five an hour for each host.
const (
	countedGuests  = 600
	countWindow    = 10 * time.Minute
	scrapeInterval = 30 * time.Second
)

// counted is an exporter with a test server of its own.
type counted struct {
	*contender
	server *pvetest.Server
	calls  []string
}

// BenchmarkCalls counts the calls that Proxmox gets in an hour, once the first lookups are over.
// It takes 13 minutes and next to no CPU, so it can run beside other benchmarks.
func BenchmarkCalls(b *testing.B) {
	type program struct{ name, path string }
	programs := []program{{"pvestack", rig.Binary(b)}}
	if path, ok := peer(b, "an earlier pvestack_exporter", "PVESTACK_BENCH_BASELINE"); ok {
		programs = append(programs, program{"baseline", path})
	}
	var plain, withAgents []*counted
	for _, p := range programs {
		plain = append(plain, launchCounted(b, "default/"+p.name, p.path, "pvestack_guest_snapshots{"))
		withAgents = append(withAgents, launchCounted(b, "agent/"+p.name, p.path, "pvestack_guest_agent_up{", "--collector.agent"))
	}
	all := slices.Concat(plain, withAgents)
	for _, c := range all {
		c.await(b, 5*time.Second)
	}
	time.Sleep(scrapeInterval) // for the last of the other first lookups
	for _, c := range all {
		c.server.Calls()
	}
	for range countWindow / scrapeInterval {
		next := time.After(scrapeInterval)
		for _, c := range all {
			c.server.Update(func(s *pvetest.State) { s.Tick() })
			rig.Must(b, c.complete(b))
		}
		<-next
	}
	for _, c := range all {
		c.calls = c.server.Calls()
	}
	reportCalls(b, plain)
	reportCalls(b, withAgents)
}

func launchCounted(b *testing.B, name, path, lastSeries string, flags ...string) *counted {
	b.Helper()
	server := pvetest.NewServer(b, largeCluster(countedGuests))
	c := launchBinary(b, name, path, nil, append(server.Flags("pve00"), flags...)...)
	c.prefix, c.series = lastSeries, countedGuests
	return &counted{contender: c, server: server}
}

// reportCalls gives each exporter's calls also as a share of the last one's.
func reportCalls(b *testing.B, all []*counted) {
	b.Helper()
	anHour := func(calls []string) float64 { return float64(len(calls)) * float64(time.Hour/countWindow) }
	last := anHour(all[len(all)-1].calls)
	for _, c := range all {
		// The baseline does not ask agents for their addresses.
		sameParts := slices.DeleteFunc(slices.Clone(c.calls), func(path string) bool { return strings.HasSuffix(path, "/network-get-interfaces") })
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(anHour(c.calls), "calls/hour")
			b.ReportMetric(anHour(sameParts), "calls/hour-same-parts")
			b.ReportMetric(anHour(sameParts)/last, "share-same-parts")
			b.ReportMetric(float64(c.server.MaxInFlight()), "calls-at-once")
		})
	}
}
