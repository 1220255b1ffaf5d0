package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Above these ratios a host or a guest is short of a resource. The alerts have the same.
const (
	cpuPressureWarning    = 0.4
	ioPressureWarning     = 0.4
	memoryPressureWarning = 0.1
	// These stand in before PVE 9, which is the first to report pressure.
	cpuUsageWarning = 0.9
	ioWaitWarning   = 0.2
)

const (
	busiestNamed = 3
	// leastSuffering is the pressure of a guest below which its node is not slowed.
	leastSuffering = 0.05
)

func pressureCheck() Check {
	return Check{
		ID: "host_pressure", Severity: Warning, Collector: "host", Reads: []string{proxmox.PartGuestPressure}, Run: eachHost(hostPressure),
		Doc: fmt.Sprintf("a host's processes wait for CPU over %v%% of the time, for I/O over %v%%, or for memory over %v%%. "+
			"Before PVE 9: CPU use over %v%%, or iowait over %v%%. "+
			"It names the busiest guests, and the nodes that suffer",
			100*cpuPressureWarning, 100*ioPressureWarning, 100*memoryPressureWarning, 100*cpuUsageWarning, 100*ioWaitWarning),
	}
}

func guestPressureCheck() Check {
	return Check{
		ID: "guest_pressure", Severity: Warning, Collector: "guest", Reads: []string{proxmox.PartGuestPressure}, Run: eachGuest(guestPressure),
		Doc: "a guest's processes wait longer than the thresholds of `host_pressure`, and its host is not short of that resource",
	}
}

// Contended is a resource that the guests of a host compete for.
type Contended struct {
	Name    string
	Warning float64 // the pressure above which a host is short of it
	// Use is how much a guest takes, and Amount writes that.
	Use    func(*proxmox.Guest) maybe.Float
	Amount func(maybe.Float) string

	stalled func(*proxmox.Pressure) maybe.Float
	// strain says how a host that reports no pressure shows the shortage, or nothing.
	strain func(*proxmox.HostStats) string
	// fix is for a host that is short of it, and guestFix for a guest that waits by itself.
	fix, guestFix string
	isRate        bool // Use takes two samples
}

// CPU is the processors of a host.
func CPU() Contended {
	return Contended{
		Name: "CPU", Warning: cpuPressureWarning, Amount: words.Cores, fix: "Give the busiest guest a CPU limit, or migrate it.",
		guestFix: "Raise its CPU limit or its number of cores, or find what is busy in it.",
		Use:      func(g *proxmox.Guest) maybe.Float { return g.Stats.CoresUsed() },
		stalled:  func(p *proxmox.Pressure) maybe.Float { return p.CPUSome },
		strain:   func(s *proxmox.HostStats) string { return above(s.CPURatio, cpuUsageWarning, "uses %s of its CPUs") },
	}
}

// IO is the disks of a host.
func IO() Contended {
	return Contended{
		Name: "I/O", Warning: ioPressureWarning, Amount: words.Bandwidth, isRate: true,
		fix:      "Limit the busiest guest's disk bandwidth, or move its disk. A backup, a scrub or a failing disk does this too.",
		guestFix: "Check its disks' bandwidth limits, and whether their storage is slow.",
		Use:      func(g *proxmox.Guest) maybe.Float { return g.Stats.Rates.Disk },
		stalled:  func(p *proxmox.Pressure) maybe.Float { return p.IOSome },
		strain: func(s *proxmox.HostStats) string {
			return above(s.IOWait, ioWaitWarning, "spends %s of its CPU time waiting for I/O")
		},
	}
}

// Memory is the memory of a host.
func Memory() Contended {
	return Contended{
		Name: "memory", Warning: memoryPressureWarning, fix: "Move or shrink a guest.",
		guestFix: "Give it more memory, or find what fills its memory.",
		Use:      func(g *proxmox.Guest) maybe.Float { return g.Stats.MemoryUsed },
		Amount:   func(bytes maybe.Float) string { return words.Quantity(bytes, words.Byte) },
		stalled:  func(p *proxmox.Pressure) maybe.Float { return p.MemorySome },
		strain:   func(*proxmox.HostStats) string { return "" }, // host_memory_full tells
	}
}

func above(ratio maybe.Float, limit float64, format string) string {
	if ratio.Value() <= limit {
		return ""
	}
	return fmt.Sprintf(format, words.Percent(ratio))
}

// Pressure returns the share of time in which some tasks wait for the resource.
func (c Contended) Pressure(u *proxmox.Usage) maybe.Float {
	return c.stalled(&u.Pressure).Div(maybe.Of(100))
}

// Busiest returns the host's guests whose use is known, from the one that takes most.
func (c Contended) Busiest(cluster *proxmox.Cluster, host string) []*proxmox.Guest {
	var guests []*proxmox.Guest
	for i := range cluster.Guests {
		if g := &cluster.Guests[i]; g.Host == host && c.Use(g).Known() {
			guests = append(guests, g)
		}
	}
	slices.SortStableFunc(guests, func(a, b *proxmox.Guest) int { return cmp.Compare(c.Use(b).Value(), c.Use(a).Value()) })
	return guests
}

// symptom says how a host shows that it is short of the resource. It is empty if the host is not.
func (c Contended) symptom(host *proxmox.HostStats) string {
	if pressure := c.Pressure(&host.Usage); pressure.Known() {
		return above(pressure, c.Warning, "keeps tasks waiting for "+c.Name+" %s of the time")
	}
	return c.strain(host)
}

// guestPressure leaves a shortage of the whole host to hostPressure, which names its cause.
func guestPressure(r *run, g guest) {
	for _, c := range []Contended{CPU(), IO(), Memory()} {
		pressure := c.Pressure(&g.Stats.Usage)
		if pressure.Value() <= c.Warning || r.inMaintenance(g.source, g.Host) {
			continue
		}
		if h := g.source.Cluster.Host(g.Host); h != nil && r.Enabled("host") && c.symptom(&h.Stats) != "" {
			continue
		}
		r.add(g.subject(), say("%s waits for %s %s of the time.", r.guestOnHost(g), c.Name, words.Percent(pressure)), prose.Plain(c.guestFix))
	}
}

func hostPressure(r *run, h host) {
	if r.inMaintenance(h.source, h.Name) {
		return
	}
	for _, c := range []Contended{CPU(), IO(), Memory()} {
		if symptom := c.symptom(&h.Stats); symptom != "" {
			r.add(h.subject, say("Host %s %s.%s%s", h.name, symptom, r.busiestGuests(h, c), r.sufferingNodes(h, c)), prose.Plain(c.fix))
		}
	}
}

func (r *run) busiestGuests(h host, c Contended) prose.Text {
	if !r.Enabled("guest") {
		return nil
	}
	guests := c.Busiest(h.source.Cluster, h.Name)
	if len(guests) == 0 && c.isRate {
		return say(" Which guest is busiest takes a second sample.")
	}
	guests = slices.DeleteFunc(guests, func(g *proxmox.Guest) bool { return c.Use(g).Value() == 0 })
	if len(guests) == 0 {
		return nil
	}
	return say(" Busiest: %s.", list(guests[:min(len(guests), busiestNamed)], func(g *proxmox.Guest) prose.Text {
		return say("%s with %s", r.GuestName(h.source, g), c.Amount(c.Use(g)))
	}))
}

// sufferingNodes takes a node to suffer unless its guest's own pressure says otherwise.
func (r *run) sufferingNodes(h host, c Contended) prose.Text {
	waits := func(n node) maybe.Float {
		if n.Guest == nil || !r.Enabled("guest") {
			return maybe.Float{}
		}
		return c.Pressure(&n.Guest.Stats.Usage)
	}
	var nodes []node
	eachNode(func(_ *run, n node) {
		if n.Host != nil && n.Host.Host == h.Host && !n.GuestDown() && (!waits(n).Known() || waits(n).Value() >= leastSuffering) {
			nodes = append(nodes, n)
		}
	})(r)
	if len(nodes) == 0 {
		return nil
	}
	slices.SortStableFunc(nodes, func(a, b node) int { return cmp.Compare(waits(b).Value(), waits(a).Value()) })
	return say(" It slows %s.", list(nodes, func(n node) prose.Text {
		name := r.of(n.source, say("node %s", NodeName(n.source, n.Name)))
		if waits(n).Known() {
			return say("%s (waits %s)", name, words.Percent(waits(n)))
		}
		return name
	}))
}
