package check

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func sourceChecks() []Check {
	return []Check{
		{
			ID: SourceDown, Severity: Warning, Run: sourcesDown,
			Doc:      "a part is down or has not loaded, even if its last data is still shown; critical for `status`, `nodes` and `pods`",
			CauseDoc: "a part that the answer needs is down or has not loaded; the label `what` names [the gap](#gaps)", Words: []wording{wordedBy(partUnread)},
		},
		{
			ID: "part_skipped", Severity: Info, Run: partsSkipped,
			Doc: "the exporter lacks the permission to read an optional part. The finding gives the command that grants it",
		},
	}
}

// Fault is the parts of a source that are down for one reason.
type Fault struct {
	Parts      []string
	Cause, Fix string // sentences
}

// Faults groups the parts that are down by their fix, since one fault often
// takes several of them down.
func Faults(parts health.Parts) []Fault {
	var faults []Fault
	for _, p := range parts {
		if !p.Up {
			faults = addFault(faults, p.Name, p.Failure)
		}
	}
	return faults
}

func addFault(faults []Fault, part string, failure *health.Error) []Fault {
	f := Fault{Cause: "The first read has not ended.", Fix: waitForSources().String()}
	if failure != nil {
		f = Fault{Cause: words.FullStop(failure.Cause), Fix: words.Sentence(failure.Fix)}
	}
	i := slices.IndexFunc(faults, func(other Fault) bool { return other.Fix == f.Fix })
	if i < 0 {
		i, faults = len(faults), append(faults, f)
	}
	faults[i].Parts = append(faults[i].Parts, part)
	return faults
}

// source is a source of either kind.
type source struct {
	subject Subject
	parts   health.Parts
	skipped health.SkippedParts
	vital   []string
	shown   []string // the parts that the snapshot has data of, which it does for a while after they go down
}

func proxmoxSource(p *proxmox.Snapshot) source {
	return source{
		subject: Subject{PVECluster: p.Name},
		parts:   p.Parts, skipped: p.Skipped, vital: []string{proxmox.PartStatus},
	}
}

func kubeSource(k *kube.Snapshot) source {
	s := source{
		subject: Subject{KubeCluster: k.Name},
		parts:   k.Parts, skipped: k.Skipped, vital: []string{kube.PartNodes, kube.PartPods},
	}
	for name, known := range map[string]bool{
		kube.PartNodes: k.Known.Nodes, kube.PartPods: k.Known.Pods, kube.PartUsage: k.Known.Usage, kube.PartGameServers: k.Known.GameServers,
	} {
		if known {
			s.shown = append(s.shown, name)
		}
	}
	return s
}

func (r *run) sources() []source {
	var sources []source
	for _, p := range r.Proxmox {
		sources = append(sources, proxmoxSource(p))
	}
	for _, k := range r.Kubernetes {
		sources = append(sources, kubeSource(k))
	}
	for _, b := range r.PBS {
		sources = append(sources, source{subject: Subject{PBSServer: b.Name}, parts: b.Parts})
	}
	return sources
}

func sourcesDown(r *run) {
	for _, s := range r.sources() {
		for _, f := range Faults(s.parts) {
			severity := Warning
			if overlap(f.Parts, s.vital) {
				severity = Critical
			}
			r.addAs(severity, s.subject, s.describe(f), prose.Plain(f.Fix))
		}
	}
}

func (s source) describe(f Fault) prose.Text {
	message := say("%s is down: %s", sourceTitle(s.subject), f.Cause)
	if len(f.Parts) < len(s.parts) {
		message = say("%s cannot give its %s: %s", sourceTitle(s.subject), words.Join(f.Parts, "and"), f.Cause)
	}
	if overlap(f.Parts, s.shown) {
		message = say("%s What is shown is from the last contact, and may be out of date.", message)
	}
	return message
}

// denied groups the skipped parts by the grant that would bring them back.
func (s source) denied() []Fault {
	var faults []Fault
	for _, p := range s.skipped {
		if p.Denied != nil {
			faults = addFault(faults, p.Name, p.Denied)
		}
	}
	return faults
}

func partsSkipped(r *run) {
	for _, s := range r.sources() {
		for _, f := range s.denied() {
			r.add(s.subject, say("%s does not let the exporter read its %s.", sourceTitle(s.subject), words.Join(f.Parts, "and")), prose.Plain(f.Fix))
		}
	}
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
