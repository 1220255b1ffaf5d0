package pvetest

import (
	"math/rand/v2"
	"testing"
)

// Tick gives each host and running guest new readings, as pvestatd does every 10 s. They have
// as many digits as real ones, and are the same in each run. For a cluster that is being served, call it in Server.Update.
func (c *Cluster) Tick() {
	const page = 4096
	c.ticks++
	random := rand.New(rand.NewPCG(c.ticks, 0))
	drift := func(used, total int64) int64 {
		return min(max(used+(random.Int64N(2001)-1000)*page, page), total)
	}
	pressure := func() float64 { return float64(random.IntN(300)) / 100 }
	for i := range c.Hosts {
		h := &c.Hosts[i]
		h.CPU = 0.2 + random.Float64()/4
		h.MemoryUsed = drift(h.MemoryUsed, h.Memory)
		h.Pressure = pressure()
	}
	for i := range c.Guests {
		if g := &c.Guests[i]; !g.stopped() {
			g.CPU = random.Float64()
			g.MemoryUsed = drift(g.MemoryUsed, g.Memory)
			g.Traffic += random.Int64N(10_000_000)
			g.Pressure = pressure()
		}
	}
}

// WriteStatistics is Write for the one file that Tick changes. It spares a write for each guest.
func (c *Cluster) WriteStatistics(t testing.TB, dir string) {
	t.Helper()
	writeFile(t, dir, ".rrd", c.Files()[".rrd"].Data)
}
