package server

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// findings are those of an outline, as a page lists them.
type findings struct {
	Headline      string
	Serious, Info []finding
}

// finding is one finding or, if Hidden is not 0, stands for so many more of the last one's kind.
type finding struct {
	check.Finding
	Label   string // its severity, or what it does to a reboot
	Beneath []finding
	Hidden  int
}

// focused lists the findings of a page about one thing.
func focused(all []check.Finding) findings { return listed(report.OutlineOf(all, focusedFindings)) }

// reasons lists the findings behind a verdict. Each is labelled with what it does to the reboot, since the same
// sentence can stand elsewhere as a risk of the whole stack, with a lower severity.
func reasons(all []check.Finding) findings {
	labels := map[check.Severity]string{check.Critical: "blocks", check.Warning: "costs", check.Info: "note"}
	list := focused(all)
	for _, part := range [][]finding{list.Serious, list.Info} {
		for i := range part {
			part[i].Label = labels[part[i].Severity]
			if part[i].Accepted {
				part[i].Label = labels[check.Info]
			}
		}
	}
	return list
}

func listed(o *report.Outline) findings {
	all := flatten(o.Groups)
	serious := len(all)
	if i := slices.IndexFunc(all, func(f finding) bool { return f.Severity == check.Info }); i >= 0 {
		serious = i
	}
	return findings{Headline: o.Headline, Serious: all[:serious], Info: all[serious:]}
}

func flatten(groups []report.Group) []finding {
	var list []finding
	for _, g := range groups {
		for _, f := range g.Shown {
			list = append(list, finding{Finding: f, Label: string(f.Severity), Beneath: flatten(g.Beneath)})
		}
		if g.Hidden > 0 {
			list = append(list, finding{Finding: check.Finding{Severity: g.Severity}, Hidden: g.Hidden})
		}
	}
	return list
}

// without drops the findings that a page has told of already.
func without(all, told []check.Finding) []check.Finding {
	isTold := map[outage.Key]bool{}
	for i := range told {
		isTold[told[i].Key()] = true
	}
	return slices.DeleteFunc(all, func(f check.Finding) bool { return isTold[f.Key()] })
}
