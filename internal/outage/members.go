package outage

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
)

// The static pods that show a member's health. On Talos etcd is no pod, and k3s, k0s and MicroK8s have neither.
const (
	etcdPod      = "etcd"
	apiServerPod = "kube-apiserver"
)

// microK8sVoters is how many members MicroK8s makes voters once it has as many. Until then it has one.
const microK8sVoters = 3

// ControlPlane is the nodes that one cluster depends on.
type ControlPlane struct {
	// Members need a majority, unless AnyMember says otherwise. They are the etcd nodes if any node has that role.
	Members []*placement.Node
	// APIServers need one of them, and are empty unless the roles are split.
	APIServers []*placement.Node

	// DatastoreUnseen says that the cluster's data is, or may be, kept outside the members.
	DatastoreUnseen bool
	// AnyMember says that it certainly is, so that one member is enough.
	AnyMember bool
	// ControllersUnseen says that there is no member because the controllers are no nodes, as is usual with k0s.
	ControllersUnseen bool

	voters  int                        // how many of the members vote; it is not known which
	failing map[*placement.Node]string // the component that does not work on a node
}

// NewControlPlane finds the nodes by their roles, as each distribution shows them.
func NewControlPlane(c *placement.Cluster) *ControlPlane {
	p := &ControlPlane{failing: map[*placement.Node]string{}}
	for i := range c.Nodes {
		n := &c.Nodes[i]
		if slices.Contains(n.Roles, "etcd") {
			p.Members = append(p.Members, n)
		}
		// RKE spells it without the hyphen.
		isServer := func(role string) bool { return role == "control-plane" || role == "controlplane" || role == "master" }
		if n.MicroK8sMember || slices.ContainsFunc(n.Roles, isServer) {
			p.APIServers = append(p.APIServers, n)
		}
	}
	hasAPIServerPods := p.findFailing(p.APIServers, apiServerPod)
	hasEtcdRole := len(p.Members) > 0
	if !hasEtcdRole {
		p.Members, p.APIServers = p.APIServers, nil
	}
	hasEtcdPods := p.findFailing(p.Members, etcdPod)
	p.voters = len(p.Members)

	some := func(match func(*placement.Node) bool) bool { return slices.ContainsFunc(p.Members, match) }
	switch {
	case len(p.Members) == 0:
		p.ControllersUnseen = slices.ContainsFunc(c.Nodes, func(n placement.Node) bool { return isDistribution(&n, "k0s") })
	case hasEtcdRole, hasEtcdPods:
	case some(func(n *placement.Node) bool { return n.MicroK8sMember }):
		p.voters = microK8sVoters
		if len(p.Members) < microK8sVoters {
			p.voters = 1
		}
	// Only the embedded etcd of these two sets the etcd role. Without it, a lone server has SQLite on its own disk.
	case some(func(n *placement.Node) bool { return isDistribution(n, "k3s") || isDistribution(n, "rke2") }):
		p.AnyMember = len(p.Members) > 1 || p.Members[0].ExternalDatastore
		p.DatastoreUnseen = p.AnyMember
	// Etcd may run beside the kubelet of each member, as with Kubespray, or on machines of its own.
	case hasAPIServerPods:
		p.DatastoreUnseen = some(func(n *placement.Node) bool {
			return n.System.OSImage != "" && !strings.HasPrefix(n.System.OSImage, "Talos")
		})
	}
	return p
}

// isDistribution goes by a version such as v1.33.4+k3s1.
func isDistribution(n *placement.Node, name string) bool {
	return strings.Contains(n.System.KubeletVersion, "+"+name)
}

// findFailing notes the nodes whose static pod of a component is not Ready, or is missing while others have theirs.
// It reports whether any node has such a pod.
func (p *ControlPlane) findFailing(nodes []*placement.Node, component string) (found bool) {
	var failing []*placement.Node
	for _, n := range nodes {
		// k3s and RKE2 show a member that is still a learner, or that etcd has dropped, in a condition.
		if slices.ContainsFunc(n.Conditions, func(c kube.Condition) bool { return c.Type == "EtcdIsVoter" && c.Status == "false" }) {
			p.failing[n] = etcdPod
		}
		if n.Allocation == nil {
			continue
		}
		i := slices.IndexFunc(n.Allocation.Pods, func(pod *kube.Pod) bool {
			return pod.Pinned() && pod.Namespace == "kube-system" && pod.Name == component+"-"+n.Name
		})
		found = found || i >= 0
		if i < 0 || !n.Allocation.Pods[i].Ready {
			failing = append(failing, n)
		}
	}
	for _, n := range failing {
		if found {
			p.failing[n] = component
		}
	}
	return found
}

// Failing returns the component that does not work on a node of the control plane, or "".
func (p *ControlPlane) Failing(n *placement.Node) string { return p.failing[n] }

// counts reports whether a node of the control plane does its part.
func (p *ControlPlane) counts(n *placement.Node) bool { return n.Ready() && p.failing[n] == "" }

// NotReady returns the members that are not Ready, or whose etcd or API server is not.
func (p *ControlPlane) NotReady() []*placement.Node {
	return slices.DeleteFunc(slices.Clone(p.Members), p.counts)
}

// needed returns the fewest members with which the control plane can work, and the fewest with which it is sure to.
// They differ where only some members vote.
func (p *ControlPlane) needed() (least, enough int) {
	if p.AnyMember {
		return 1, 1
	}
	least = p.voters/2 + 1
	return least, least + len(p.Members) - p.voters
}

// Spare returns how many Ready members can be lost at best.
func (p *ControlPlane) Spare() int {
	least, _ := p.needed()
	return len(p.Members) - len(p.NotReady()) - least
}

// Degraded reports whether there are members, and too few of them are Ready.
func (p *ControlPlane) Degraded() bool { return len(p.Members) > 0 && p.Spare() < 0 }
