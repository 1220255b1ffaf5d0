package report

import (
	"fmt"
	"io"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Widths, in columns.
const (
	lineWidth     = 100
	severityWidth = 10
	nameWidth     = 36
	stateWidth    = 12
	barWidth      = 10
	cpuWidth      = 24
	memoryWidth   = lineWidth - nameWidth - stateWidth - cpuWidth
)

// hostFindings is how many findings of one kind are shown about a host.
const hostFindings = 20

// terminal draws an outline. Text from a source goes through Printable in wrap or in cell.
type terminal struct {
	strings.Builder
	bold, faint, usage, requests lipgloss.Style
	severities                   map[check.Severity]lipgloss.Style
}

func newTerminal(color bool) *terminal {
	t := &terminal{}
	if color {
		// The basic colors follow the terminal's theme, be it light or dark.
		plain := lipgloss.NewStyle()
		t.bold, t.faint, t.usage, t.requests = plain.Bold(true), plain.Faint(true), plain.Foreground(lipgloss.Cyan), plain.Foreground(lipgloss.Magenta)
		t.severities = map[check.Severity]lipgloss.Style{
			check.Critical: t.bold.Foreground(lipgloss.Red), check.Warning: t.bold.Foreground(lipgloss.Yellow), check.Info: plain.Foreground(lipgloss.Blue),
		}
	}
	return t
}

// WriteText writes the report for a terminal of 100 columns. Without color it
// holds no escape sequence.
func WriteText(w io.Writer, r *Report, color bool) error {
	t := newTerminal(color)
	limits := Limits{Findings: 3, Guests: 60, Nodes: 20}
	if r.Reboot != nil {
		limits = Limits{Findings: hostFindings, Nodes: 20}
		t.verdict(r.Reboot)
	}
	o := r.Outline(limits)

	t.line(t.bold.Render("Findings: " + o.Headline))
	if len(o.Groups) > 0 {
		t.line("")
	}
	for _, g := range o.Groups {
		t.group(g)
	}
	for _, s := range r.Sources {
		// A verdict says for itself what it did not check.
		if s.Limit() != "" && r.Reboot == nil {
			t.line("")
			t.paragraph(t.faint, s.Limit())
		}
	}
	drawn := false
	for _, s := range o.Proxmox {
		t.section("Proxmox cluster", "HOST, GUEST, NODE", s)
		drawn = drawn || len(s.Rows) > 0
	}
	for _, s := range o.Kube {
		t.section("Kubernetes cluster", "NODE", s)
		drawn = drawn || len(s.Rows) > 0
	}
	if drawn {
		t.line("")
		t.line(t.usage.Render("█") + t.faint.Render(" in use, of capacity   ") + t.requests.Render("▒") + t.faint.Render(" requested by pods, of allocatable"))
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *terminal) line(s string) { t.WriteString(strings.TrimRight(s, " ") + "\n") }

func (t *terminal) paragraph(style lipgloss.Style, text string) {
	for _, line := range wrap(text, lineWidth) {
		t.line(style.Render(line))
	}
}

// verdict is never wrapped, so that the first line is the whole answer.
func (t *terminal) verdict(r *Reboot) {
	style := t.severities[check.Critical]
	switch r.Answer {
	case outage.Yes:
		style = t.bold
	case outage.AtACost:
		style = t.severities[check.Warning]
	}
	t.line(style.Render(words.Printable(fmt.Sprintf("Can %s be rebooted now? %s", words.Join(r.Hosts, "and"), r.Sentence))))
	t.line("")
}

func (t *terminal) group(g Group) {
	indent, width := strings.Repeat(" ", severityWidth), lineWidth-severityWidth
	for _, f := range g.Shown {
		message, fix := f.Message.String(), f.Fix.String()
		if f.Accepted {
			fix = "Accepted."
		}
		// A fix that does not fit on the line starts its own, where it is easy to find.
		lines := wrap(message+" "+fix, width)
		if len(lines) > 1 {
			lines = append(wrap(message, width), wrap(fix, width)...)
		}
		t.line(cell(t.severities[g.Severity], strings.ToUpper(string(g.Severity)), severityWidth) + lines[0])
		for _, line := range lines[1:] {
			t.line(indent + line)
		}
	}
	if g.Hidden > 0 {
		t.line(indent + t.faint.Render(fmt.Sprintf("… and %d more like this; --output=json lists them all.", g.Hidden)))
	}
	t.beneath(g.Beneath)
}

func (t *terminal) section(kind, heading string, s Section) {
	t.line("")
	t.paragraph(t.bold, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", kind, s.Name, s.Summary), ": "))
	if len(s.Rows) == 0 {
		return
	}
	if s.Sampling != "" {
		t.line(t.faint.Render(s.Sampling))
	}
	t.line("")
	t.line(cell(t.faint, heading, nameWidth) + cell(t.faint, "STATE", stateWidth) + cell(t.faint, "CPU CORES", cpuWidth) + t.faint.Render("MEMORY"))
	for i := range s.Rows {
		// Unmatched nodes hang from their reason, as the others do from their guest.
		r, branch := &s.Rows[i], ""
		if r.Note != "" {
			if i == 0 || s.Rows[i-1].Note != r.Note {
				t.line(r.Note)
			}
			branch = "├─ "
			if i == len(s.Rows)-1 || s.Rows[i+1].Note != r.Note {
				branch = "└─ "
			}
		}
		t.row(r, branch, "")
	}
	if s.More != "" {
		t.line(t.faint.Render("… and " + s.More))
	}
}

// row draws a row after its branch, and what is in it after the trunk.
func (t *terminal) row(r *Row, branch, trunk string) {
	style, block, ink := t.severities[r.Severity], "█", t.usage
	switch {
	case r.Node != "":
		block, ink = "▒", t.requests
	case r.VMID == 0 && r.Severity == "":
		style = t.bold
	}
	name := strings.TrimSpace(r.Label + " " + r.Name)
	if r.WholeProcess {
		name += " (no balloon)"
	}
	t.line(t.faint.Render(branch) + cell(style, name, nameWidth-lipgloss.Width(branch)) +
		cell(lipgloss.Style{}, r.State, stateWidth) + t.gauge(r.CPU, block, ink, cpuWidth) + t.gauge(r.Memory, block, ink, memoryWidth))
	for i := range r.Rows {
		if i == len(r.Rows)-1 && r.More == "" {
			t.row(&r.Rows[i], trunk+"└─ ", trunk+"   ")
		} else {
			t.row(&r.Rows[i], trunk+"├─ ", trunk+"│  ")
		}
	}
	if r.More != "" {
		t.line(t.faint.Render(trunk + "└─ … and " + r.More))
	}
}

// gauge draws no bar for an unknown ratio, since an empty one would read as 0.
func (t *terminal) gauge(b Bar, block string, ink lipgloss.Style, width int) string {
	whole := b.Of()
	if b.Unit == words.Core {
		whole, _, _ = strings.Cut(whole, " ") // the heading has the unit
	}
	bar, share := t.faint.Render("-")+strings.Repeat(" ", barWidth-1), ""
	if fill := b.Fill(barWidth); b.Ratio.Known() {
		bar, share = ink.Render(strings.Repeat(block, fill))+t.faint.Render(strings.Repeat("·", barWidth-fill)), words.Percent(b.Ratio)
	}
	text := fmt.Sprintf(" %4s", share)
	if b.Whole.Known() {
		text += " of " + whole
	}
	return bar + cell(lipgloss.Style{}, text, width-barWidth)
}

// cell cuts or pads text to width, of which the last column stays empty.
func cell(style lipgloss.Style, text string, width int) string {
	text = ansi.Truncate(words.Printable(text), width-1, "…")
	return style.Render(text) + strings.Repeat(" ", width-lipgloss.Width(text))
}

// wrap breaks text at spaces. lipgloss would break it at hyphens too, and so split names and flags.
func wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(words.Printable(text)) {
		last := len(lines) - 1
		switch {
		case lines[last] == "":
			lines = strings.Split(ansi.Hardwrap(word, width, false), "\n")
		case lipgloss.Width(lines[last]+" "+word) <= width:
			lines[last] += " " + word
		default:
			lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
		}
	}
	return lines
}
