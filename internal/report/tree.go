package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// tree joins a report's layers.
type tree struct {
	hosts, guests int
	perHost       int                        // guests to show; 0 for all
	nodes         map[Subject][]Row          // by guest, or by the host that they are
	worst         map[Subject]check.Severity // by host, guest and node
	verdicts      map[outage.HostKey]*Reboot
}

func newTree(r *Report) *tree {
	t := &tree{nodes: map[Subject][]Row{}, worst: map[Subject]check.Severity{}, verdicts: r.Verdicts}
	for i := range r.Findings {
		f := &r.Findings[i]
		about := Subject{PVECluster: f.PVECluster, PVEHost: f.PVEHost, VMID: f.VMID}
		if f.Node != "" {
			about = Subject{KubeCluster: f.KubeCluster, Node: f.Node}
		}
		if f.Severity != check.Info && t.worst[about] == "" {
			t.worst[about] = f.Severity
		}
	}
	for _, c := range r.PVEClusters {
		for i := range c.Hosts {
			t.hosts, t.guests = t.hosts+1, t.guests+len(c.Hosts[i].Guests)
		}
	}
	for _, c := range r.KubeClusters {
		for i := range c.Nodes {
			if p := c.Nodes[i].Placement; p != nil {
				row := t.nodeRow(c.Name, &c.Nodes[i])
				if len(r.KubeClusters) > 1 {
					row.Name = c.Name + "/" + row.Name
				}
				guest := Subject{PVECluster: p.PVECluster, PVEHost: p.PVEHost, VMID: int(p.VMID)}
				t.nodes[guest] = append(t.nodes[guest], row)
			}
		}
	}
	return t
}

func (t *tree) pveSection(c *PVECluster) Section {
	if c.Hosts == nil {
		return Section{Name: c.Name, Summary: "hosts not known"}
	}
	s, guests := Section{Name: c.Name, Summary: words.Plural(len(c.Hosts), "host")}, 0
	for i := range c.Hosts {
		h := &c.Hosts[i]
		row := h.Row()
		row.PVECluster = c.Name
		row.Severity, row.Verdict = t.worst[row.Subject], t.verdicts[outage.HostKey{PVECluster: c.Name, Name: h.Name}]
		for j := range h.Guests {
			if g := &h.Guests[j]; g.Template != maybe.Yes {
				guest := g.Row()
				guest.Subject = Subject{PVECluster: c.Name, PVEHost: h.Name, VMID: g.VMID}
				guest.Severity, guest.Rows = t.worst[guest.Subject], t.nodes[guest.Subject]
				row.Rows = append(row.Rows, guest)
			}
		}
		guests += len(row.Rows)
		row.Rows, row.More = trim(row.Rows, t.perHost, "guest", proxmox.Running)
		row.Rows = append(t.nodes[row.Subject], row.Rows...)
		if row.More != "" {
			s.Sampling = "Each host shows a few guests: those with findings, then those with nodes, then the busiest."
		}
		s.Rows = append(s.Rows, row)
	}
	if guests > 0 {
		s.Summary += ", " + words.Plural(guests, "guest")
	}
	return s
}

func (t *tree) kubeSection(c *KubeCluster, limit int, withMatched bool) Section {
	if c.Nodes == nil {
		return Section{Name: c.Name, Summary: "nodes not known"}
	}
	s := Section{Name: c.Name, Summary: words.Plural(len(c.Nodes), "node")}
	for i := range c.Nodes {
		if c.Nodes[i].Placement == nil {
			s.Rows = append(s.Rows, t.nodeRow(c.Name, &c.Nodes[i]))
		}
	}
	switch {
	case len(s.Rows) == 0 && len(c.Nodes) > 0:
		s.Summary += ", none unmatched"
	case len(s.Rows) > 0 && s.Rows[0].Note != "":
		s.Summary += fmt.Sprintf(", %d unmatched", len(s.Rows))
	}
	for i := range c.Nodes {
		if p := c.Nodes[i].Placement; p != nil && withMatched {
			row := t.nodeRow(c.Name, &c.Nodes[i])
			row.PVECluster, row.PVEHost, row.VMID = p.PVECluster, p.PVEHost, int(p.VMID)
			s.Rows = append(s.Rows, row)
		}
	}
	s.Rows, s.More = trim(s.Rows, limit, "node", "Ready")
	slices.SortStableFunc(s.Rows, func(a, b Row) int { return cmp.Compare(a.Note, b.Note) })
	return s
}

// Row returns the host as a row with no guests.
func (h *HostStatus) Row() Row {
	row := Row{Subject: Subject{PVEHost: h.Name}, Name: h.Name, State: string(h.State), NeedsReboot: h.RebootRequired == maybe.Yes}
	if h.Maintenance == maybe.Yes && h.State == proxmox.Online {
		row.State = "maintenance"
	}
	row.CPU, row.Memory = h.bars()
	return row
}

// Row returns the guest as a row with no nodes.
func (g *Guest) Row() Row {
	row := Row{Label: g.Label(), Name: string(g.Name), State: string(g.State), WholeProcess: g.wholeProcess}
	row.CPU, row.Memory = g.bars()
	return row
}

func (t *tree) nodeRow(kubeCluster string, n *Node) Row {
	row := Row{Subject: Subject{KubeCluster: kubeCluster, Node: n.Name}, Label: "node", Name: n.Name, State: n.State()}
	row.Severity, row.CPU, row.Memory = t.worst[row.Subject], n.Resource(kube.CPU).RequestsBar(), n.Resource(kube.Memory).RequestsBar()
	if n.Unmatched != "" {
		row.Unmatched, row.Note = n.Unmatched, string(n.Unmatched)+": "+n.Unmatched.Explained()
	}
	return row
}

func (u *Usage) bars() (cpu, memory Bar) {
	return Bar{u.CPURatio, u.CPUCapacity, words.Core}, Bar{u.MemoryRatio, u.MemoryCapacity, words.Byte}
}

// RequestsBar returns requests against what is allocatable.
func (r Resource) RequestsBar() Bar {
	return Bar{r.RequestsRatio, maybe.Of(r.Allocatable).NonZero(), r.Unit}
}

// Of writes the whole, in few enough digits to fit beside the bar.
func (b Bar) Of() string {
	if b.Unit == words.Core && b.Whole.Value() > 1 {
		return words.Decimal(b.Whole.Value(), 1) + " cores"
	}
	return words.Quantity(b.Whole, b.Unit)
}

// Fill returns how many of so many steps the bar covers. A ratio can pass 1, and the bar cannot.
func (b Bar) Fill(steps int) int { return int(min(max(b.Ratio.Value(), 0), 1)*float64(steps) + 0.5) }

// trim keeps the rows that matter most, in their order, and sums up the rest.
func trim(rows []Row, limit int, noun, goodState string) (kept []Row, more string) {
	if limit == 0 || len(rows) <= limit+1 {
		return rows, ""
	}
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &rows[i], &rows[j]
		return cmp.Or(b.urgency()-a.urgency(), len(b.Rows)-len(a.Rows), cmp.Compare(b.CPU.Ratio.Value(), a.CPU.Ratio.Value()))
	})
	slices.Sort(order[:limit])
	good, nodes := 0, 0
	for rank, i := range order {
		if rank < limit {
			kept = append(kept, rows[i])
			continue
		}
		nodes += len(rows[i].Rows)
		if rows[i].State == goodState {
			good++
		}
	}
	more = words.Plural(len(rows)-limit, "more "+noun)
	if good == len(rows)-limit {
		more += ", all " + goodState
	} else if good > 0 {
		more += fmt.Sprintf(", %d %s", good, goodState)
	}
	if nodes > 0 {
		more += ", with " + words.Plural(nodes, "node")
	}
	return kept, more
}

// urgency ranks the worst finding about the row or what is in it.
func (r *Row) urgency() int {
	rank := r.Severity.Rank()
	for i := range r.Rows {
		rank = max(rank, r.Rows[i].urgency())
	}
	return rank
}
