package server

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// hostPage shows the answers of report --host and of plan, and what else is wrong there.
type hostPage struct {
	frame
	*report.Outline
	Host            report.Subject
	Verdict         *report.Reboot // nil without placement
	Round           *round         // so too
	Reasons, Others findings
	Sources         []report.Source
}

// round is the host's round of the plan, with its links.
type round struct {
	*report.Round
	Tone, JSON string
	Findings   findings
	Steps      []step
}

type step struct {
	Message []span
	Command string
	RunOn   report.Subject // empty for anywhere
}

func (hostPage) template() string { return "host.html" }

func (v *view) host() (page, error) {
	host, err := findHost(v.snapshot, v.query.Get("pve_cluster"), v.query.Get("pve_host"))
	if err != nil {
		return nil, err
	}
	facts := report.Present(v.snapshot, v.enabled)
	facts.Focus(host)
	p := hostPage{frame: v.frame("Host "+host.PVEHost, "api/v1/stack"), Host: host, Sources: facts.Sources}
	if v.snapshot.Placement != nil {
		loss, err := report.ForHosts(v.snapshot, v.checkOptions(), hostName(host))
		if err != nil {
			return nil, err
		}
		p.Round, err = v.round(host)
		if err != nil {
			return nil, err
		}
		p.JSON += "?" + hostQuery(host)
		p.Verdict, p.Reasons = loss.Reboot, v.links.findings(report.OutlineOf(loss.Findings, focusedFindings))
		told := map[string]bool{}
		for _, f := range loss.Findings {
			told[f.Message] = true
		}
		facts.Findings = slices.DeleteFunc(facts.Findings, func(f report.Finding) bool { return told[f.Message] })
	}
	p.Outline = facts.Outline(report.Limits{Findings: focusedFindings})
	p.Others = v.links.findings(p.Outline)
	return p, nil
}

func (v *view) round(host report.Subject) (*round, error) {
	rounds, err := v.plan(v.snapshot, hostName(host))
	if err != nil {
		return nil, err
	}
	r := &round{Round: &rounds.Rounds[0], JSON: "api/v1/plan?" + hostQuery(host)}
	r.Tone, r.Findings = tone(&report.Reboot{Safe: r.Possible}), v.links.findings(report.OutlineOf(r.Round.Findings, focusedFindings))
	for _, s := range r.Round.Steps {
		linked := step{Message: v.links.spans(s.Message, host), Command: s.Command}
		if s.RunOn != "" {
			linked.RunOn = report.Subject{PVECluster: string(r.PVECluster), PVEHost: string(s.RunOn)}
		}
		r.Steps = append(r.Steps, linked)
	}
	return r, nil
}

// findHost takes an empty pveCluster for any. A source that has never been read may have any host.
func findHost(snapshot *stack.Snapshot, pveCluster, host string) (report.Subject, error) {
	var matches []report.Subject
	unread := false
	for _, source := range snapshot.Proxmox {
		unread = unread || source.Last == nil
		if source.Last != nil && source.Last.Host(host) != nil && (pveCluster == "" || pveCluster == source.Name) {
			matches = append(matches, report.Subject{PVECluster: source.Name, PVEHost: host})
		}
	}
	switch {
	case host == "":
		return report.Subject{}, &refusal{status: http.StatusBadRequest, message: "pve_host must name a host"}
	case len(matches) > 1:
		return report.Subject{}, &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("more than one cluster has a host %q; give pve_cluster too", host), name: host}
	case len(matches) == 1:
		return matches[0], nil
	case unread:
		return report.Subject{PVECluster: pveCluster, PVEHost: host}, nil
	}
	return report.Subject{}, notFound("host", host)
}

// hostName is the name that --host takes.
func hostName(host report.Subject) string {
	if host.PVECluster == "" {
		return host.PVEHost
	}
	return host.PVECluster + "/" + host.PVEHost
}
