package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// ErrNoSuchNode is for a node or a cluster that is known not to exist.
var ErrNoSuchNode = errors.New("no such node")

// NodeReport says what is wrong with a node, and what slows it. It names no pod.
type NodeReport struct {
	Time        time.Time `json:"time"`
	KubeCluster string    `json:"kube_cluster"`
	Node
	Findings []Finding `json:"findings"` // about it, its guest and its host; worst first

	// These are nil unless the node is matched. A node that is the host itself has no guest.
	Guest       *Guest      `json:"guest"`
	Host        *HostStatus `json:"host"`
	ProxmoxTime *time.Time  `json:"proxmox_time"` // when they were read
	Contention  *Contention `json:"contention"`

	Sources []Source `json:"sources"`
}

// ForNode reports on one node. The error is ErrNoSuchNode, or says why the nodes are not known.
func ForNode(snapshot *stack.Snapshot, options check.Options, kubeCluster, node string) (*NodeReport, error) {
	source, n, err := findNode(snapshot, kubeCluster, node)
	if err != nil {
		return nil, err
	}
	return nodeReport(snapshot, options, source, n), nil
}

// findNode looks in every cluster if kubeCluster is empty.
func findNode(snapshot *stack.Snapshot, kubeCluster, name string) (*kube.Snapshot, *kube.Node, error) {
	var all, matches []string
	var found, unread *kube.Snapshot
	for _, source := range snapshot.Kubernetes {
		all = append(all, source.Name)
		if kubeCluster != "" && source.Name != kubeCluster {
			continue
		}
		if !source.Known.Nodes {
			unread = source
		} else if source.Node(name) != nil {
			found, matches = source, append(matches, source.Name+"/"+name)
		}
	}
	switch {
	case len(matches) == 1:
		return found, found.Node(name), nil
	case len(matches) > 1:
		return nil, nil, fmt.Errorf("%w: more than one cluster has that name; give one of: %s", ErrNoSuchNode, strings.Join(matches, ", "))
	case unread != nil && unread.Parts.Failure(kube.PartNodes) != nil:
		return nil, nil, fmt.Errorf("the nodes of %s are not known: %w", unread.Name, unread.Parts.Failure(kube.PartNodes))
	case unread != nil:
		return nil, nil, fmt.Errorf("the nodes of %s have not been read; wait for the first read, and keep the node collector on", unread.Name)
	case len(all) == 0:
		return nil, nil, fmt.Errorf("%w: no Kubernetes source is read", ErrNoSuchNode)
	case kubeCluster == "":
		kubeCluster = strings.Join(all, " or ")
	case !slices.Contains(all, kubeCluster):
		return nil, nil, fmt.Errorf("%w: no Kubernetes source is named %.253q; those are: %s", ErrNoSuchNode, kubeCluster, strings.Join(all, ", "))
	}
	return nil, nil, fmt.Errorf("%w: none is named %.253q in %s", ErrNoSuchNode, name, kubeCluster)
}

func nodeReport(snapshot *stack.Snapshot, options check.Options, source *kube.Snapshot, n *kube.Node) *NodeReport {
	b := newBuilder(snapshot, options.Enabled)
	r := &NodeReport{Time: snapshot.Time.UTC(), KubeCluster: source.Name, Node: b.node(n), Sources: []Source{kubeSource(source)}}
	for _, p := range snapshot.Proxmox {
		r.Sources = append(r.Sources, proxmoxSource(p))
	}
	// No loss is assessed, since none bears on how the node runs now.
	r.Findings = slices.DeleteFunc(check.Stack(outage.New(snapshot), options, nil), func(f Finding) bool { return !r.concerns(&f) })
	if placed := b.placed[n]; placed != nil && placed.Host != nil {
		b.addGuestAndHost(r, placed)
	}
	return r
}

// concerns reports whether a finding bears on how the node runs now.
func (r *NodeReport) concerns(f *Finding) bool {
	switch p := r.Placement; {
	case f.Node != "":
		return f.KubeCluster == r.KubeCluster && f.Node == r.Name
	case f.Check == check.SourceDown, f.Check == check.ControlPlaneDegraded:
		return f.KubeCluster == "" || f.KubeCluster == r.KubeCluster
	case p == nil || f.PVECluster != p.PVECluster:
		return false
	case f.VMID != 0:
		return f.VMID == int(p.VMID)
	default:
		return f.PVEHost == p.PVEHost && f.Severity != check.Info
	}
}

func (b *builder) addGuestAndHost(r *NodeReport, n *placement.Node) {
	r.Host, r.Contention = new(b.host(n.Host.Host)), b.contention(n)
	if n.Guest != nil {
		r.Guest = new(b.guest(n.Guest))
	}
	for _, p := range n.Host.Source.Parts {
		if p.Name == proxmox.PartStatus {
			r.ProxmoxTime = moment(p.LastSuccess)
		}
	}
}

// MatchedBy says how the node was tied to its guest.
func (p *Placement) MatchedBy() string {
	switch placement.Method(p.Method) {
	case placement.ByOverride:
		return "an override"
	case placement.ByUUID:
		return "its system UUID"
	case placement.ByProviderID:
		return "its provider ID"
	}
	return "its " + p.Method
}
