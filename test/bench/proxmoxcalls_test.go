package bench

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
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

	// Calls so far: all, and those for the addresses of hosts and guests, a part that the baseline lacks.
	calls, forAddresses atomic.Int64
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
		c.calls.Store(0)
		c.forAddresses.Store(0)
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
		c.server.Update(func(s *pvetest.State) { s.Fault = nil }) // which ends the count
	}
	reportCalls(b, plain)
	reportCalls(b, withAgents)
}

func launchCounted(b *testing.B, name, path, lastSeries string, flags ...string) *counted {
	b.Helper()
	server := pvetest.NewServer(b, largeCluster(countedGuests))
	c := &counted{server: server}
	server.Update(func(s *pvetest.State) { s.Fault = c.count })
	c.contender = launchBinary(b, name, path, nil, append(server.Flags("pve00"), flags...)...)
	c.prefix, c.series = lastSeries, countedGuests
	return c
}

func (c *counted) count(_ string, _ http.ResponseWriter, r *http.Request) (answered bool) {
	c.calls.Add(1)
	if uri := r.URL.RequestURI(); strings.HasSuffix(uri, "/network") || strings.HasSuffix(uri, "/network-get-interfaces") {
		c.forAddresses.Add(1)
	}
	return false
}

// reportCalls gives each exporter's calls also as a share of the last one's.
func reportCalls(b *testing.B, all []*counted) {
	b.Helper()
	const windowsAnHour = float64(time.Hour / countWindow)
	sameParts := func(c *counted) float64 { return float64(c.calls.Load() - c.forAddresses.Load()) }
	for _, c := range all {
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(c.calls.Load())*windowsAnHour, "calls/hour")
			b.ReportMetric(sameParts(c)*windowsAnHour, "calls/hour-same-parts")
			b.ReportMetric(sameParts(c)/sameParts(all[len(all)-1]), "share-same-parts")
			b.ReportMetric(float64(c.server.MaxInFlight()), "calls-at-once")
		})
	}
}
