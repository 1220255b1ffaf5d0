package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Source is the health of one source.
type Source struct {
	Kind        string `json:"source"`
	PVECluster  string `json:"pve_cluster,omitempty"`
	KubeCluster string `json:"kube_cluster,omitempty"`
	Parts       []Part `json:"parts"`
}

// Part is the health of one part of a source.
type Part struct {
	Name        string     `json:"part"`
	Up          bool       `json:"up"`
	LastSuccess *time.Time `json:"last_success"`
	Error       *Failure   `json:"error"` // nil if it is up or has not been tried yet
}

// Failure is why a part is down.
type Failure struct {
	Reason string `json:"reason"`
	Cause  string `json:"cause"`
	Fix    string `json:"fix"`
}

// Outage is the parts of a source that are down for one reason.
type Outage struct {
	Parts      []string
	Cause, Fix string // sentences
}

func (b *builder) sources() []Source {
	sources := []Source{}
	for _, p := range b.Proxmox {
		sources = append(sources, proxmoxSource(p))
	}
	for _, k := range b.Kubernetes {
		sources = append(sources, kubeSource(k))
	}
	return sources
}

func proxmoxSource(p *proxmox.Snapshot) Source {
	return Source{Kind: "proxmox", PVECluster: p.Name, Parts: parts(p.Parts)}
}

func kubeSource(k *kube.Snapshot) Source {
	return Source{Kind: "kubernetes", KubeCluster: k.Name, Parts: parts(k.Parts)}
}

func parts(all health.Parts) []Part {
	list := make([]Part, len(all))
	for i, p := range all {
		list[i] = Part{Name: p.Name, Up: p.Up, LastSuccess: moment(p.LastSuccess)}
		if f := p.Failure; f != nil {
			list[i].Error = &Failure{Reason: string(f.Reason), Cause: f.Cause, Fix: f.Fix}
		}
	}
	return list
}

// Title names the source for people.
func (s Source) Title() string {
	if s.Kind == "proxmox" {
		return "Proxmox source " + s.PVECluster
	}
	return "Kubernetes source " + s.KubeCluster
}

// Outages groups the parts that are down by their fix, since one fault often
// takes several of them down.
func (s Source) Outages() []Outage {
	var outages []Outage
	for _, p := range s.Parts {
		if p.Up {
			continue
		}
		o := Outage{Cause: "The first read has not ended.", Fix: "Wait for it, or give the report command a longer --timeout."}
		if p.Error != nil {
			o = Outage{Cause: words.FullStop(p.Error.Cause), Fix: words.Sentence(p.Error.Fix)}
		}
		i := slices.IndexFunc(outages, func(other Outage) bool { return other.Fix == o.Fix })
		if i < 0 {
			i, outages = len(outages), append(outages, o)
		}
		outages[i].Parts = append(outages[i].Parts, p.Name)
	}
	return outages
}

func (b *builder) checkSources() {
	for _, p := range b.Proxmox {
		b.checkSource(proxmoxSource(p), nil, Warning, proxmox.PartStatus)
	}
	for _, k := range b.Kubernetes {
		b.checkSource(kubeSource(k), lingering(k), Warning, kube.PartNodes, kube.PartPods)
	}
}

// checkSource finds the outages of a source. One that takes a vital part is
// critical, and any other has the lesser severity, or is passed over without one.
func (b *builder) checkSource(s Source, shown []string, lesser Severity, vital ...string) {
	for _, o := range s.Outages() {
		severity := lesser
		if overlap(o.Parts, vital) {
			severity = Critical
		}
		message := fmt.Sprintf("%s is down: %s", s.Title(), o.Cause)
		if len(o.Parts) < len(s.Parts) {
			message = fmt.Sprintf("%s cannot give its %s: %s", s.Title(), words.Join(o.Parts, "and"), o.Cause)
		}
		if overlap(o.Parts, shown) {
			message += " What is shown is from the last contact, and may be out of date."
		}
		if severity != "" {
			b.add(severity, checkSourceDown, Subject{PVECluster: s.PVECluster, KubeCluster: s.KubeCluster}, message, o.Fix)
		}
	}
}

// lingering returns the parts that the snapshot has data of, which it does for
// a while after they go down.
func lingering(k *kube.Snapshot) []string {
	var names []string
	for name, known := range map[string]bool{
		kube.PartNodes: k.Known.Nodes, kube.PartPods: k.Known.Pods, kube.PartUsage: k.Known.Usage, kube.PartGameServers: k.Known.GameServers,
	} {
		if known {
			names = append(names, name)
		}
	}
	return names
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
