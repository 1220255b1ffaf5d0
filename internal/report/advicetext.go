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
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// adviceFindings is how many findings of one kind the text of an advice shows.
const adviceFindings = 5

// WriteAdvice writes an advice for a terminal of 100 columns. The first line is the whole answer, or says what was changed on paper.
func WriteAdvice(w io.Writer, a *Advice, color bool) error {
	t := newTerminal(color)
	if a.OnPaper {
		t.line(t.severities[check.Warning].Render(words.Printable(a.WhatIf)))
	}
	style := t.severities[check.Critical]
	if a.Possible == maybe.Yes {
		style = t.bold
	}
	t.line(style.Render(words.Printable(a.Sentence)))
	t.moves(a.Moves)
	for _, vm := range a.NewVMs {
		t.paragraph(lipgloss.Style{}, vm.Message.String())
	}
	for _, note := range a.Notes {
		t.line("")
		t.paragraph(lipgloss.Style{}, note)
	}
	t.line("")
	t.advisedHosts(a.Hosts)
	if len(a.Findings) > 0 {
		t.heading("What no move mends, or is not known")
	}
	for _, g := range groups(a.Findings, adviceFindings) {
		t.group(g)
	}
	if len(a.Steps) > 0 {
		t.line("")
		t.line(t.bold.Render("Steps. Nothing has been changed."))
		t.steps(a.Steps)
	}
	if len(a.Rules) > 0 {
		t.heading("To keep HA from undoing this, add these rules afterwards, on any host. They take PVE 9.")
	}
	for _, r := range a.Rules {
		t.paragraph(lipgloss.Style{}, r.Message.String())
		for _, line := range words.WrapShell(words.Printable(r.Command), "  ", lineWidth) {
			t.line(t.usage.Render(line))
		}
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func (t *terminal) heading(text string) {
	t.line("")
	t.line(t.bold.Render(text))
	t.line("")
}

// moves puts the reasons in a column, or under their moves if long names leave that too narrow.
func (t *terminal) moves(moves []Move) {
	const leastReasonWidth = 36
	starts, column := make([]string, len(moves)), 0
	for i, m := range moves {
		starts[i] = fmt.Sprintf("%3d. %s", i+1, words.Printable(m.What.String()))
		column = max(column, lipgloss.Width(starts[i])+3)
	}
	for i, m := range moves {
		start, indent := starts[i]+strings.Repeat(" ", column-lipgloss.Width(starts[i])), strings.Repeat(" ", column)
		if column > lineWidth-leastReasonWidth {
			t.line(start)
			indent = "       "
			start = indent
		}
		for _, line := range wrap(m.Reason.String(), lineWidth-len(indent)) {
			t.line(start + line)
			start = indent
		}
	}
}

func (t *terminal) advisedHosts(hosts []AdvisedHost) {
	const answerWidth = 14
	hostWidth := len("HOST  ")
	for _, h := range hosts {
		hostWidth = min(max(hostWidth, lipgloss.Width(h.Name)+2), nameWidth)
	}
	answer := func(word Word, otherwise string) string {
		var style lipgloss.Style
		if word == Word(outage.No) || word == Word(outage.Unknown) {
			style = t.severities[check.Critical]
		}
		if word == Word(outage.AtACost) {
			word = "at a cost"
		}
		return cell(style, cmp.Or(string(word), otherwise), answerWidth)
	}
	t.line(cell(t.faint, "HOST", hostWidth) + cell(t.faint, "CAN FAIL NOW", answerWidth) + t.faint.Render("AFTERWARDS"))
	for _, h := range hosts {
		t.line(cell(t.bold, h.Name, hostWidth) + answer(h.Before, "-") + answer(h.After, "removed"))
	}
}

// WriteAdviceScript writes the steps of an advice as a POSIX shell script, with the answer and what is left as comments.
func WriteAdviceScript(w io.Writer, a *Advice) error {
	var comments []string
	if a.OnPaper {
		comments = append(comments, a.WhatIf)
	}
	comments = append(comments, a.Sentence)
	for i, m := range a.Moves {
		comments = append(comments, fmt.Sprintf("  %d. %s: %s", i+1, m.What, m.Reason))
	}
	comments = append(comments, a.Notes...)
	for _, f := range a.Findings {
		comments = append(comments, fmt.Sprintf("Not mended: %s %s", f.Message, f.Fix))
	}
	for _, r := range a.Rules {
		comments = append(comments, "An HA rule to add afterwards: "+r.Command)
	}
	return shell.WriteMoveScript(w, a.Time, comments, a.steps)
}

// steps writes a checklist.
func (t *terminal) steps(steps []Step) {
	for i, s := range steps {
		where := "Anywhere: "
		if s.RunOn != "" {
			where = "On " + string(s.RunOn) + ": "
		}
		t.line("")
		start := fmt.Sprintf("[ ] %2d. ", i+1)
		indent := strings.Repeat(" ", len(start))
		for _, line := range wrap(where+s.Message.String(), lineWidth-len(indent)) {
			t.line(start + line)
			start = indent
		}
		for _, line := range words.WrapShell(words.Printable(s.Command), indent+"  ", lineWidth) {
			t.line(t.usage.Render(line))
		}
	}
}
