package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

func placementMetrics(c *expo.Catalog) fill {
	host, node := c.Subject("pve_cluster", "pve_host"), c.Subject("kube_cluster", "node")
	share := c.Subject("kube_cluster", "pve_cluster", "pve_host")
	var (
		quorum    = host.Gauge("host_loss_quorum_survives", "Whether Proxmox keeps its own quorum without this host. No series if that cannot be known.")
		guestRoom = host.Gauge("host_loss_guest_headroom_bytes",
			"Free memory on the other usable hosts, less the capacity of this host's running guests (ha or all). It is a sum that ignores packing and HA rules, so a positive value is no guarantee.", "guests")

		info      = node.Gauge("placement_info", "The guest and host that a node runs in, and how they were matched.", "pve_cluster", "pve_host", "vmid", "method")
		unmatched = node.Gauge("placement_unmatched", "1, with the reason why a node is tied to no guest. not_found is normal for bare metal.", "reason")
		unbacked  = node.Gauge("node_memory_unbacked_bytes", "Memory that the node advertises above what its guest is guaranteed.")
		zoneStale = node.Gauge("node_zone_stale", "Whether the node's zone label names another host than the one that it is on. No series if it names no host.", "zone")
		ghost     = node.Gauge("node_ready_on_stopped_guest", "Whether the node is Ready although its guest is not running.")

		nodes        = share.Gauge("placement_nodes", "Nodes on the host.")
		controlPlane = share.Gauge("placement_control_plane_nodes", "Members of the control plane on the host: the etcd nodes if the cluster has any.")
		pods         = share.Gauge("placement_pods", "Pods on the host's nodes.")
		requests     = share.Gauge("placement_resource_requests", "What the pods on the host's nodes request.", "resource", "unit")
		limits       = share.Gauge("placement_resource_limits", "Sum of the limits of the pods on the host's nodes.", "resource", "unit")
		gameServers  = share.Gauge("placement_gameservers", "Game servers on the host's nodes. The operator's ops states show 0, so that one can wait for a host to empty.", "ops_state")
		survives     = share.Gauge("host_loss_control_plane_survives", "Whether more than half of the control plane is Ready on other hosts. No series if that cannot be known.")
		headroom     = share.Gauge("host_loss_headroom",
			"Free room on the Ready, schedulable nodes not on this host, less what must move. It is a sum that ignores packing, affinity and most taints, so a positive value is no guarantee.", "resource", "unit")
		down   = share.Gauge("host_loss_workload_down", "1 for each workload of two or more pods that has them all on this host.", "namespace", "workload_kind", "workload")
		single = share.Gauge("host_loss_single_pod_workloads", "Workloads whose only pod is on this host.")
	)
	return func(w *expo.Writer, s *stack.Snapshot) {
		for _, h := range s.Placement.Hosts {
			o := host.Of(w, h.Source.Name, h.Name)
			o.Reading(quorum, h.QuorumSurvives.Float())
			o.Reading(guestRoom, h.Headroom, "all")
			o.Reading(guestRoom, h.HAHeadroom, "ha")
		}
		for _, cluster := range s.Placement.Clusters {
			for i := range cluster.Nodes {
				n := &cluster.Nodes[i]
				o := node.Of(w, cluster.Source.Name, n.Name)
				if n.Guest != nil {
					o.Set(info, 1, n.Host.Source.Name, n.Host.Name, strconv.Itoa(n.Guest.VMID), string(n.Method))
				}
				o.Named(unmatched, string(n.Unmatched))
				o.Reading(unbacked, n.UnbackedMemory())
				o.Reading(zoneStale, n.ZoneStale().Float(), n.Zone)
				o.Reading(ghost, n.ReadyOnStoppedGuest().Float())
			}
			for i := range cluster.Shares {
				sh := &cluster.Shares[i]
				o := share.Of(w, cluster.Source.Name, sh.Host.Source.Name, sh.Host.Name)
				o.Set(nodes, float64(len(sh.Nodes)))
				o.Set(controlPlane, float64(sh.ControlPlaneNodes))
				o.Reading(survives, sh.ControlPlaneSurvives.Float())
				o.Reading(pods, sh.Pods)
				writeResources(&o, requests, sh.Requests)
				writeResources(&o, limits, sh.Limits)
				writeResources(&o, headroom, sh.Headroom)
				writeTally(&o, gameServers, sh.GameServers)
				o.Reading(single, maybe.Of(float64(len(sh.SinglePod))).If(sh.Pods.Known))
				for _, workload := range sh.Down {
					o.Set(down, 1, workload.Namespace, workload.Kind, workload.Name)
				}
			}
		}
	}
}
