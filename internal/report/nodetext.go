package report

import (
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// WriteNodeText is WriteText for one node.
func WriteNodeText(w io.Writer, r *NodeReport, color bool) error {
	t := newTerminal(color)
	o := OutlineOf(r.Findings, 3)
	t.line(t.bold.Render("Findings: " + o.Headline))
	if len(o.Groups) > 0 {
		t.line("")
	}
	for _, g := range o.Groups {
		t.group(g)
	}
	t.section("Node", "HOST, GUEST, NODE", Section{Name: r.Name, Summary: "in " + r.KubeCluster, Rows: []Row{r.Row()}})
	if c := r.Contention; c != nil {
		t.waits(c)
		for _, ranking := range c.Rankings() {
			t.ranking(ranking)
		}
		if c.LacksRates() {
			t.line("")
			t.line(t.faint.Render("Disk and network rates take a second sample, which --rates waits for."))
		}
	}
	_, err := io.WriteString(w, t.String())
	return err
}

// Row returns the node within its guest, and that within its host, as far as they are known.
func (r *NodeReport) Row() Row {
	row := (&tree{}).nodeRow(r.KubeCluster, &r.Node)
	if r.Placement == nil {
		return row
	}
	if r.Guest != nil {
		guest := r.Guest.Row()
		guest.Subject, guest.Rows = Subject{PVECluster: r.Placement.PVECluster, PVEHost: r.Host.Name, VMID: r.Guest.VMID}, []Row{row}
		row = guest
	}
	host := r.Host.Row()
	host.PVECluster, host.Rows = r.Placement.PVECluster, []Row{row}
	return host
}

func (t *terminal) waits(c *Contention) {
	t.line("")
	waits := c.Waits()
	if waits == nil {
		t.paragraph(lipgloss.Style{}, c.WithoutPressure())
		return
	}
	stall := func(s Stall) string {
		ink := t.usage
		if s.High {
			ink = t.severities[check.Warning]
		}
		return t.gauge(s.Bar, "█", ink, cpuWidth)
	}
	t.line(cell(t.faint, "TIME SPENT WAITING FOR", nameWidth+stateWidth) + cell(t.faint, "ITS GUEST", cpuWidth) + t.faint.Render("ITS HOST"))
	for _, w := range waits {
		t.line(cell(lipgloss.Style{}, words.Capital(w.Resource), nameWidth+stateWidth) + stall(w.Guest) + stall(w.Host))
	}
}

func (t *terminal) ranking(r Ranking) {
	t.line("")
	t.line(cell(t.faint, "GUESTS OF THE HOST, BY "+strings.ToUpper(r.Resource), nameWidth) + cell(t.faint, "IN USE", stateWidth) + t.faint.Render("SHARE"))
	for _, g := range r.Guests {
		style, note := lipgloss.Style{}, ""
		if g.Own {
			style, note = t.bold, "this node"
		}
		t.line(cell(style, g.Label+" "+g.Name, nameWidth) + cell(lipgloss.Style{}, g.Amount, stateWidth) + t.gauge(g.Share, "█", t.usage, cpuWidth) + note)
	}
	if r.More != "" {
		t.line(t.faint.Render("… and " + words.Printable(r.More)))
	}
}
