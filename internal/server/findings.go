package server

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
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
	Beneath []finding
	Hidden  int
}

// focused lists the findings of a page about one thing.
func focused(all []check.Finding) findings { return listed(report.OutlineOf(all, focusedFindings)) }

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
			list = append(list, finding{Finding: f, Beneath: flatten(g.Beneath)})
		}
		if g.Hidden > 0 {
			list = append(list, finding{Finding: check.Finding{Severity: g.Severity}, Hidden: g.Hidden})
		}
	}
	return list
}
