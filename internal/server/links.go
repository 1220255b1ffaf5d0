package server

import (
	"fmt"
	"net/url"

	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// href leads from the overview to the page of the most specific thing in a subject.
func (s *server) href(to stack.Subject) string {
	switch {
	case to.PBSServer != "":
		return "./backups"
	case to.Workload != "":
		return "./?" + url.Values{
			"kube_cluster": {to.KubeCluster}, "namespace": {to.Namespace}, "workload_kind": {to.WorkloadKind}, "workload": {to.Workload},
		}.Encode()
	case to.Node != "" && s.NodeDetail:
		return nodePath(to.KubeCluster, to.Node)
	case to.Node != "":
		return "./?" + url.Values{"kube_cluster": {to.KubeCluster}, "node": {to.Node}}.Encode()
	case to.VMID != 0 && to.PVEHost != "":
		return fmt.Sprintf("./?%s&vmid=%d#guest-%[2]d", hostQuery(to), to.VMID)
	case to.PVEHost != "":
		return "./?" + hostQuery(to)
	case to.PVECluster != "":
		return "./?pve_cluster=" + url.QueryEscape(to.PVECluster)
	}
	return "./?kube_cluster=" + url.QueryEscape(to.KubeCluster)
}

func hostQuery(host stack.Subject) string {
	return url.Values{"pve_cluster": {host.PVECluster}, "pve_host": {host.PVEHost}}.Encode()
}

func nodePath(kubeCluster, node string) string {
	return "clusters/" + url.PathEscape(kubeCluster) + "/nodes/" + url.PathEscape(node)
}
