package server

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// hostPage shows the answers of report --host and of plan, and what else is wrong there.
type hostPage struct {
	frame
	*report.Outline
	Host            report.Subject
	Moved           string         // says that the guest of the link has moved here, or is gone
	Verdict         *report.Reboot // nil without placement
	Round           *round         // so too
	Reasons, Others findings
	Sources         []report.Source
}

func (hostPage) template() string { return "host.html" }

func (v *view) host() (page, error) {
	host, moved, err := v.askedHost()
	if err != nil {
		return nil, err
	}
	// The risks of losing each host are left out, since the verdict has this one's.
	about := findingsAbout(check.Stack(v.model, v.Assessment.Options, nil), host)
	facts := report.DescribeHosts(v.Snapshot, v.Assessment.Options.Enabled, about, []outage.Target{{PVECluster: host.PVECluster, Name: host.PVEHost}})
	p := hostPage{frame: v.frame("Host "+host.PVEHost, "api/v1/stack"), Host: host, Moved: moved, Sources: facts.Sources}
	if v.Snapshot.Placement != nil {
		loss, err := v.loss(hostName(host))
		if err != nil {
			return nil, err
		}
		rounds, err := v.plan(hostName(host))
		if err != nil {
			return nil, err
		}
		p.Round = &newRounds(report.NewPlan(rounds, *v.Programs()))[0]
		p.JSON += "?" + hostQuery(host)
		p.Verdict = loss.Reboot
		p.Reasons = reasons(loss.Findings)
		facts.Findings = without(facts.Findings, loss.Findings)
	}
	p.Outline = facts.Outline(report.Limits{Findings: focusedFindings})
	p.Others = listed(p.Outline)
	return p, nil
}

// askedHost returns the host that the guest vmid is on now, or else pve_host. So a link to a guest outlasts a migration.
func (v *view) askedHost() (host report.Subject, moved string, err error) {
	pveCluster, name, vmid := v.query.Get("pve_cluster"), v.query.Get("pve_host"), v.query.Get("vmid")
	id, _ := strconv.Atoi(vmid)
	var found []report.Subject
	for _, source := range v.Snapshot.Proxmox {
		if source.Last == nil || pveCluster != "" && pveCluster != source.Name || source.Last.Guest(id) == nil {
			continue
		}
		g := source.Last.Guest(id)
		found = append(found, report.Subject{PVECluster: source.Name, PVEHost: g.Host})
		if name != "" && name != g.Host {
			moved = fmt.Sprintf("%s has moved here from %.63s.", check.GuestLabel(g.Kind, id), name)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], moved, nil
	case len(found) > 1:
		message := fmt.Sprintf("more than one cluster has a guest %d; give pve_cluster too", id)
		return host, "", &refusal{status: http.StatusBadRequest, message: message, name: vmid}
	case name == "":
		return host, "", notFound("guest", vmid)
	case id != 0:
		moved = fmt.Sprintf("Guest %d is no longer known.", id)
	}
	host, err = findHost(v.Snapshot, pveCluster, name)
	return host, moved, err
}

// loss reports on hosts that stop together. For one host alone the assessment has the outcome.
func (v *view) loss(hosts ...string) (*report.Report, error) {
	if len(hosts) == 1 && v.Snapshot.Placement != nil {
		if t, err := outage.Find(v.Snapshot, hosts[0]); err == nil && v.LossOf(t) != nil {
			return report.ForOutcome(v.model, v.Assessment.Options, []outage.Target{t}, v.LossOf(t)), nil
		}
	}
	return report.ForHosts(v.model, v.Assessment.Options, report.Question{Hosts: hosts})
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
