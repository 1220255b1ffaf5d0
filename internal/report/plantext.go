package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// roundWork sums up what a round that is possible takes.
func roundWork(o *outage.Outcome, costs int) string {
	var work []string
	add := func(verb string, n int, noun string) {
		if n > 0 {
			work = append(work, verb+" "+words.Plural(n, noun))
		}
	}
	fates, nodes := o.Proxmox[0].Guests, 0
	for _, k := range o.Kubernetes {
		nodes += len(k.Nodes)
	}
	moved := fates.Count(guests.Migrates) + fates.Count(guests.Restarts)
	add("move", moved, "guest")
	add("drain", nodes, "node")
	add("stop", len(fates.Results)-moved, "guest")
	summary := words.Capital(cmp.Or(strings.Join(work, ", "), "it is empty"))
	if costs > 0 {
		summary += "; " + words.Plural(costs, "cost")
	}
	return summary + "."
}

// roundBlocker returns the first thing that stands in a round's way.
func roundBlocker(r *plan.Round) prose.Text {
	for _, f := range r.Findings {
		if f.Severity != check.Critical || f.Accepted {
			continue
		}
		if more := check.Count(r.Findings, check.Critical) - 1; more > 0 {
			return prose.Format("%s And %d more.", f.Message, more)
		}
		return f.Message
	}
	return prose.Plain(withGaps("", r.Outcome))
}

// WritePlan writes a plan as a checklist for a terminal of 100 columns.
func WritePlan(w io.Writer, p *Plan, color bool) error {
	t := newTerminal(color)
	t.planSummary(p)
	for _, name := range p.TokenVariables {
		t.line("")
		t.line("Before you begin, put the API token in the environment variable " + name + ".")
	}
	for i := range p.Rounds {
		t.round(i+1, &p.Rounds[i])
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *terminal) roundStyle(r *Round) lipgloss.Style {
	if r.Possible == maybe.Yes {
		return t.bold
	}
	return t.severities[check.Critical]
}

func (t *terminal) planSummary(p *Plan) {
	const goWidth, dueWidth = 9, 14
	possible, hostWidth := 0, len("HOST  ")
	for _, r := range p.Rounds {
		hostWidth = min(max(hostWidth, lipgloss.Width(r.Name)+2), nameWidth)
		if r.Possible == maybe.Yes {
			possible++
		}
	}
	hosts := words.Plural(len(p.Rounds), "host")
	t.line(t.bold.Render(fmt.Sprintf("Plan: %d of %s can go now, one at a time. Nothing has been changed.", possible, hosts)))
	t.line("")
	t.line(cell(t.faint, "HOST", hostWidth) + cell(t.faint, "CAN GO", goWidth) + cell(t.faint, "NEEDS REBOOT", dueWidth))
	answers, indent := map[maybe.Bool]string{maybe.Yes: "yes", maybe.No: "no", maybe.Unknown: "unknown"}, hostWidth+goWidth+dueWidth
	for i := range p.Rounds {
		r := &p.Rounds[i]
		start := cell(t.bold, r.Name, hostWidth) + cell(t.roundStyle(r), answers[r.Possible], goWidth) +
			cell(lipgloss.Style{}, answers[r.RebootRequired], dueWidth)
		for _, line := range wrap(r.Summary.String(), lineWidth-indent) {
			t.line(start + line)
			start = strings.Repeat(" ", indent)
		}
	}
}

func (t *terminal) round(number int, r *Round) {
	t.line("")
	t.paragraph(t.roundStyle(r), fmt.Sprintf("Round %d: %s %s", number, r.Name, r.Sentence))
	if len(r.Findings) > 0 {
		t.line("")
	}
	for _, g := range groups(r.Findings, hostFindings) {
		t.group(g)
	}
	t.steps(r.Steps)
}
