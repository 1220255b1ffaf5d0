package proxmox

import (
	"math"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Imbalance returns the figure that the HA balancer acts on in dynamic mode:
// the loads' coefficient of variation, scaled so that 1 is all load on one host.
func (c *Cluster) Imbalance() maybe.Float {
	if c.HA == nil || !c.Quorate {
		return maybe.Float{}
	}
	var loads []float64
	var sum float64
	for i := range c.Hosts {
		h := &c.Hosts[i]
		if !h.Usable() {
			continue
		}
		load := h.Stats.CPURatio.Add(h.Stats.MemoryRatio()).Div(maybe.Of(2))
		if !load.Known() {
			return maybe.Float{}
		}
		loads = append(loads, load.Value())
		sum += load.Value()
	}
	if len(loads) < 2 || sum == 0 {
		return maybe.Of(0)
	}
	n := float64(len(loads))
	mean := sum / n
	var squares float64
	for _, load := range loads {
		squares += float64((load - mean) * (load - mean)) // the conversion keeps arm64 from fusing, and rounding differently
	}
	return maybe.Of(math.Sqrt(squares/n) / mean / math.Sqrt(n-1))
}
