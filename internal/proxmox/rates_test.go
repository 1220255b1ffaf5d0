package proxmox

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func TestRates(t *testing.T) {
	sample := func(host string, uptime, counter float64) *Guest {
		g := &Guest{Host: host}
		g.Stats.Uptime, g.Stats.DiskRead, g.Stats.DiskWritten = maybe.Of(uptime).NonZero(), maybe.Of(counter), maybe.Of(2*counter)
		g.Stats.NetSent = maybe.Of(5 * counter)
		return g
	}
	hundredASecond := Rates{Disk: maybe.Of(300), Network: maybe.Of(500)}
	before := &Guest{}
	for _, step := range []struct {
		name string
		now  *Guest
		want Rates
	}{
		{"the first sample", sample("a", 100, 5000), Rates{}},
		{"the second", sample("a", 110, 6000), hundredASecond},
		{"the same again", sample("a", 110, 6000), hundredASecond},
		{"idle", sample("a", 120, 6000), Rates{Disk: maybe.Of(0), Network: maybe.Of(0)}},
		{"an hour later", sample("a", 3720, 9000), Rates{}},
		{"a minute later", sample("a", 3780, 15000), hundredASecond},
		{"counters that fell", sample("a", 3790, 10), Rates{}},
		{"a restart", sample("a", 5, 20), Rates{}},
		{"a migration", sample("b", 15, 1020), Rates{}},
		{"stopped", sample("b", 0, 1020), Rates{}},
	} {
		step.now.measureRates(before)
		if got := step.now.Stats.Rates; got != step.want {
			t.Errorf("%s: got %+v, want %+v", step.name, got, step.want)
		}
		before = step.now
	}
}
