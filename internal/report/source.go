package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Source is the health of one source.
type Source struct {
	Kind        string `json:"source"`
	PVECluster  string `json:"pve_cluster,omitempty"`
	KubeCluster string `json:"kube_cluster,omitempty"`
	PBSServer   string `json:"pbs_server,omitempty"`
	Parts       []Part `json:"parts"`

	health health.Parts
	lacks  []string // the parts that only the API has, if the source is a folder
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

// SourcesOf returns the health of each source.
func SourcesOf(snapshot *stack.Snapshot) []Source {
	sources := []Source{}
	for _, p := range snapshot.Proxmox {
		sources = append(sources, proxmoxSource(p))
	}
	for _, k := range snapshot.Kubernetes {
		sources = append(sources, kubeSource(k))
	}
	for _, b := range snapshot.PBS {
		sources = append(sources, Source{Kind: "pbs", PBSServer: b.Name, Parts: parts(b.Parts), health: b.Parts})
	}
	return sources
}

func proxmoxSource(p *proxmox.Snapshot) Source {
	s := Source{Kind: "proxmox", PVECluster: p.Name, Parts: parts(p.Parts), health: p.Parts}
	if p.Cluster != nil && p.Cluster.EndpointHosts == nil {
		s.lacks = convert(p.Skipped, func(skipped health.SkippedPart) string { return Part{Name: skipped.Name}.Title() })
	}
	return s
}

func kubeSource(k *kube.Snapshot) Source {
	return Source{Kind: "kubernetes", KubeCluster: k.Name, Parts: parts(k.Parts), health: k.Parts}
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
	switch s.Kind {
	case "proxmox":
		return "Proxmox source " + s.PVECluster
	case "pbs":
		return "Backup server " + s.PBSServer
	}
	return "Kubernetes source " + s.KubeCluster
}

// Title names the part for people.
func (p Part) Title() string { return strings.ReplaceAll(p.Name, "_", " ") }

// Limit says what the source cannot tell, so that no finding does not pass for good news. It may be empty.
func (s Source) Limit() string {
	if len(s.lacks) == 0 {
		return ""
	}
	return fmt.Sprintf("Not in the files of %s: %s. To check those too, read its API (--proxmox.url).", s.PVECluster, strings.Join(s.lacks, ", "))
}

// Outages returns the parts that are down, by their cause.
func (s Source) Outages() []check.Fault { return check.Faults(s.health) }
