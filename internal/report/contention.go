package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// rankedGuests are shown of each ranking, besides the node's own.
const rankedGuests = 5

// Contention is how long a node's guest and host wait, and who else is there.
type Contention struct {
	GuestPressure Pressure    `json:"guest_pressure"`
	HostPressure  Pressure    `json:"host_pressure"`
	HostIOWait    maybe.Float `json:"host_iowait_ratio"`
	// Guests run on the host, the node's own among them. The one that uses most CPU is first.
	Guests []Neighbour `json:"guests"` // nil without the guest collector

	own Subject
}

// Pressure is the share of time in which some tasks wait for each resource.
type Pressure struct {
	CPU    maybe.Float `json:"cpu_ratio"`
	IO     maybe.Float `json:"io_ratio"`
	Memory maybe.Float `json:"memory_ratio"`
}

// Neighbour is what one guest takes of its host.
type Neighbour struct {
	VMID    int         `json:"vmid"`
	Name    Word        `json:"name"`
	Kind    Word        `json:"kind"`
	CPU     maybe.Float `json:"cpu_usage_cores"`
	Memory  maybe.Float `json:"memory_usage_bytes"`
	Disk    maybe.Float `json:"disk_bytes_per_second"`
	Network maybe.Float `json:"network_bytes_per_second"`
}

func (b *builder) contention(n *placement.Node) *Contention {
	cpu, io, memory := check.CPU(), check.IO(), check.Memory()
	pressure := func(u *proxmox.Usage) Pressure {
		return Pressure{CPU: cpu.Pressure(u), IO: io.Pressure(u), Memory: memory.Pressure(u)}
	}
	c := &Contention{own: Subject{PVECluster: n.Host.Source.Name, PVEHost: n.Host.Name}}
	if b.on.host {
		c.HostPressure, c.HostIOWait = pressure(&n.Host.Stats.Usage), n.Host.Stats.IOWait
	}
	if !b.on.guest {
		return c
	}
	if n.Guest != nil {
		c.own.VMID, c.GuestPressure = n.Guest.VMID, pressure(&n.Guest.Stats.Usage)
	}
	c.Guests = convert(cpu.Busiest(n.Host.Source.Cluster, n.Host.Name), func(g *proxmox.Guest) Neighbour {
		return Neighbour{
			VMID: g.VMID, Name: Word(g.Name), Kind: Word(g.Kind),
			CPU: cpu.Use(g), Memory: memory.Use(g), Disk: io.Use(g), Network: g.Stats.Rates.Network,
		}
	})
	return c
}

// LacksRates reports whether there are guests, and a second sample of none.
func (c *Contention) LacksRates() bool {
	return len(c.Guests) > 0 && !slices.ContainsFunc(c.Guests, func(n Neighbour) bool { return n.Disk.Known() || n.Network.Known() })
}

// Wait is the pressure on one resource, as the terminal and the page draw it.
type Wait struct {
	Resource    string
	Guest, Host Stall
}

// Stall is one pressure.
type Stall struct {
	Bar
	High bool
}

// Waits returns nothing before PVE 9.
func (c *Contention) Waits() []Wait {
	if c.GuestPressure == (Pressure{}) && c.HostPressure == (Pressure{}) {
		return nil
	}
	wait := func(resource check.Contended, guest, host maybe.Float) Wait {
		stall := func(ratio maybe.Float) Stall { return Stall{Bar{Ratio: ratio}, ratio.Value() > resource.Warning} }
		return Wait{resource.Name, stall(guest), stall(host)}
	}
	g, h := c.GuestPressure, c.HostPressure
	return []Wait{wait(check.CPU(), g.CPU, h.CPU), wait(check.IO(), g.IO, h.IO), wait(check.Memory(), g.Memory, h.Memory)}
}

// WithoutPressure says what to go by instead of Waits.
func (c *Contention) WithoutPressure() string {
	const why = "Proxmox reports no pressure for this host now. Go by the host's CPU use"
	if c.HostIOWait.Known() {
		return why + ", and its iowait of " + words.Percent(c.HostIOWait) + "."
	}
	return why + "."
}

// Ranking is the guests of a host that take most of one resource.
type Ranking struct {
	Resource string
	Guests   []Ranked
	More     string // sums up the rest
}

// Ranked is one guest of a Ranking.
type Ranked struct {
	Subject
	Label, Name, Amount string
	Share               Bar  // of what all the guests take
	Own                 bool // the node runs in it
}

// Rankings leaves out a resource of which no guest's use is known.
func (c *Contention) Rankings() []Ranking {
	all := []Ranking{
		c.rank("CPU", func(n Neighbour) maybe.Float { return n.CPU }, words.Cores),
		c.rank("Memory", func(n Neighbour) maybe.Float { return n.Memory }, check.Memory().Amount),
		c.rank("Disk", func(n Neighbour) maybe.Float { return n.Disk }, words.Bandwidth),
		c.rank("Network", func(n Neighbour) maybe.Float { return n.Network }, words.Bandwidth),
	}
	return slices.DeleteFunc(all, func(r Ranking) bool { return len(r.Guests) == 0 })
}

func (c *Contention) rank(resource string, use func(Neighbour) maybe.Float, amount func(maybe.Float) string) Ranking {
	guests := slices.DeleteFunc(slices.Clone(c.Guests), func(n Neighbour) bool { return !use(n).Known() })
	slices.SortStableFunc(guests, func(a, b Neighbour) int { return cmp.Compare(use(b).Value(), use(a).Value()) })
	total, rest := maybe.Of(0), maybe.Of(0)
	for _, n := range guests {
		total = total.Add(use(n))
	}
	r := Ranking{Resource: resource}
	for place, n := range guests {
		own := n.VMID == c.own.VMID
		if place >= rankedGuests && !own {
			rest = rest.Add(use(n))
			continue
		}
		r.Guests = append(r.Guests, Ranked{
			Subject: Subject{PVECluster: c.own.PVECluster, PVEHost: c.own.PVEHost, VMID: n.VMID}, Own: own,
			Label: check.GuestLabel(string(n.Kind), n.VMID), Name: string(n.Name), Amount: amount(use(n)), Share: Bar{Ratio: use(n).Div(total)},
		})
	}
	if hidden := len(guests) - len(r.Guests); hidden > 0 {
		r.More = fmt.Sprintf("%s, with %s in all", words.Plural(hidden, "more guest"), amount(rest))
	}
	return r
}
