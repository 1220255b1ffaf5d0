package storage

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

// service is a Service at which a storage server is reached, and the pods behind it that serve.
type service struct {
	kube.Key
	pods []*kube.Pod
}

// serviceNamed reads a name such as nfs.storage.svc.cluster.local.
func serviceNamed(address string) (kube.Key, bool) {
	labels := strings.Split(address, ".")
	i := slices.Index(labels, "svc")
	if i < 2 {
		return kube.Key{}, false
	}
	return kube.Key{Namespace: labels[i-1], Name: labels[i-2]}, true
}

// findServices ties the servers of the volumes to Services. One whose endpoints are set by hand does not count, since they
// could be anywhere.
func (v *Volumes) findServices() {
	servers := map[string]*Server{} // by address, and by the Service that the address names
	for _, g := range v.groups {
		for _, s := range g.servers {
			servers[s.Address] = s
			if key, named := serviceNamed(s.Address); named {
				servers[key.String()] = s
			}
		}
	}
	if len(servers) == 0 {
		return
	}
	byNamespace := map[string][]*service{}
	for key, record := range v.cluster.Scheduling.Services {
		for _, address := range append([]string{key.String(), key.Name + "." + key.Namespace}, record.Addresses...) {
			if s := servers[address]; s != nil && record.Selector != (kube.Labels{}) {
				v.services[s] = &service{Key: key}
				byNamespace[key.Namespace] = append(byNamespace[key.Namespace], v.services[s])
			}
		}
	}
	for pod := range v.cluster.Pods {
		for _, found := range byNamespace[pod.Namespace] {
			if v.cluster.Serves(pod) && pod.Labels.Includes(v.cluster.Scheduling.Services[found.Key].Selector) {
				found.pods = append(found.pods, pod)
			}
		}
	}
}

// mayBeUnreadService reports whether a server that is no known machine could be a Service that was not read.
func (v *Volumes) mayBeUnreadService(s *Server) bool {
	if v.cluster.Scheduling.Services != nil {
		return false
	}
	_, named := serviceNamed(s.Address)
	lacked := func(p health.SkippedPart) bool { return p.Name == kube.PartServices && p.Denied == nil }
	if named || !slices.ContainsFunc(v.placed.Source.Skipped, lacked) {
		return true
	}
	// A dump need not have Services. A cluster IP is private, and is not in the network of the nodes or of a Proxmox storage.
	if !s.ip.IsPrivate() || slices.ContainsFunc(v.index.Storages, func(storage *Storage) bool { return slices.Contains(storage.Servers, s) }) {
		return false
	}
	network := netip.PrefixFrom(s.ip, s.ip.BitLen()/2)
	return !slices.ContainsFunc(v.cluster.Nodes, func(n kube.Node) bool {
		ip, err := netip.ParseAddr(n.InternalIP())
		return err == nil && network.Contains(ip)
	})
}

// takesService reports whether every pod that serves stops, or loses a volume of its own.
func (l *Loss) takesService(s *service) bool {
	survives := func(pod *kube.Pod) bool {
		return !l.usersDown[pod] && (!l.nodes[pod.Node] || l.moves(pod))
	}
	return len(s.pods) > 0 && !slices.ContainsFunc(s.pods, survives)
}
