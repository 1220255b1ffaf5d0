package guests

import (
	"cmp"
	"math"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// demand is what the static scheduler counts for a guest.
type demand struct {
	cpus   float64 // 0 for all of the host's
	memory float64
}

func demandOf(g *proxmox.Guest) demand {
	const defaultMemory = 512 << 20
	if g.Config == nil {
		return demand{g.Stats.CPUs.Value(), g.Stats.MemoryTotal.Value()}
	}
	cpu, memory := g.Config.CPU, cmp.Or(g.Config.Memory.Value(), defaultMemory)
	if g.Kind == proxmox.LXC {
		return demand{cmp.Or(cpu.Limit, cpu.Cores), memory}
	}
	return demand{cmp.Or(cpu.VCPUs, max(cpu.Sockets, 1)*max(cpu.Cores, 1)), memory}
}

// load is the sum of the demands on a host.
type load struct{ guests, cpus, memory float64 }

func (l *load) add(d demand, h *host, sign float64) {
	l.guests += sign
	l.cpus += sign * cmp.Or(d.cpus, h.Stats.CPUs.Value())
	l.memory += sign * d.memory
}

// scheduler is Proxmox's cluster resource scheduler.
type scheduler struct {
	loads   []load // by host
	static  bool   // else it counts guests
	guesses bool   // the real one goes by figures that we cannot foresee
}

func (c *Cluster) newScheduler(online []*host, countUnmanaged bool) scheduler {
	var s scheduler
	if rules := c.pve.HARules; rules != nil && (rules.Scheduler == "static" || rules.Scheduler == "dynamic") {
		s.static = !slices.ContainsFunc(online, func(h *host) bool { return h.Stats.CPUs.Value() <= 0 || h.Stats.MemoryTotal.Value() <= 0 })
		s.guesses = !s.static || rules.Scheduler == "dynamic"
	}
	for _, h := range c.hosts {
		l := h.managed
		if countUnmanaged {
			more := h.unmanaged()
			l = load{l.guests + more.guests, l.cpus + more.cpus, l.memory + more.memory}
		}
		s.loads = append(s.loads, l)
	}
	return s
}

// countsUnmanaged says whether the scheduler also counts the running guests that
// HA does not manage. It does from pve-ha-manager 5.1.2, an update of PVE 9.1.
func (c *Cluster) countsUnmanaged() maybe.Bool {
	h := cmp.Or(c.byName[c.pve.HA.Manager], c.hosts[0])
	if h.Version == nil {
		// Only the statistics of PVE 9 have the available memory. The API gives it in a call of its own, which can fail.
		if fromFiles := c.pve.EndpointHosts == nil; fromFiles && h.Stats.MemoryTotal.Known() && !h.Stats.MemoryAvailable.Known() {
			return maybe.No
		}
		return maybe.Unknown
	}
	v, ok := h.version()
	if !ok || v == (version{9, 1}) {
		return maybe.Unknown
	}
	return maybe.Is(!v.before(9, 1))
}

// best returns the candidate with the best score, and among equals the first.
func (s *scheduler) best(d demand, candidates, online []*host) *host {
	if !s.static || len(candidates) == 1 {
		return slices.MinFunc(candidates, func(a, b *host) int { return cmp.Compare(s.loads[a.index].guests, s.loads[b.index].guests) })
	}
	const rounding = 1e-9
	var best *host
	highest := math.Inf(-1)
	for i, score := range topsis(s.alternatives(d, online)) {
		if score > highest+rounding && slices.Contains(candidates, online[i]) {
			best, highest = online[i], score
		}
	}
	return cmp.Or(best, candidates[0])
}

// figures describe the cluster's load: the root mean square and the maximum of
// CPU over the hosts, and the same of memory. Lower is better.
type figures [4]float64

// alternatives returns the figures with the guest on each host in turn.
func (s *scheduler) alternatives(d demand, hosts []*host) []figures {
	ratios := func(h *host, l load) [2]float64 {
		return [2]float64{l.cpus / h.Stats.CPUs.Value(), l.memory / h.Stats.MemoryTotal.Value()}
	}
	var squares, highest [2]float64
	for _, h := range hosts {
		for k, ratio := range ratios(h, s.loads[h.index]) {
			squares[k], highest[k] = squares[k]+ratio*ratio, max(highest[k], ratio)
		}
	}
	all := make([]figures, len(hosts))
	for i, h := range hosts {
		l := s.loads[h.index]
		before := ratios(h, l)
		l.add(d, h, 1)
		for k, after := range ratios(h, l) {
			all[i][2*k] = 1 + math.Sqrt((squares[k]-before[k]*before[k]+after*after)/float64(len(hosts)))
			all[i][2*k+1] = 1 + max(highest[k], after)
		}
	}
	return all
}

// topsis scores each alternative from 0 to 1, by how much nearer it is to the best
// value of every figure than to the worst.
func topsis(all []figures) []float64 {
	weights := figures{1, 2, 5, 10}
	best, worst, squares := all[0], all[0], figures{}
	for _, f := range all {
		for k, value := range f {
			best[k], worst[k], squares[k] = min(best[k], value), max(worst[k], value), squares[k]+value*value
		}
	}
	distance := func(a, b figures) float64 {
		sum := 0.0
		for k := range a {
			d := weights[k] * (a[k] - b[k])
			sum += d * d / squares[k]
		}
		return math.Sqrt(sum)
	}
	const rounding = 1e-13
	scores := make([]float64, len(all))
	for i, f := range all {
		if toBest, toWorst := distance(f, best), distance(f, worst); toBest+toWorst > rounding {
			scores[i] = toWorst / (toBest + toWorst)
		}
	}
	return scores
}
