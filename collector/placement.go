package collector

import (
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func placementMetrics(c *expo.Catalog) fill {
	host, node := c.Subject("pve_cluster", "pve_host"), c.Subject("kube_cluster", "node")
	share := c.Subject("kube_cluster", "pve_cluster", "pve_host")
	var (
		quorum       = host.Gauge("host_loss_quorum_survives", "Whether Proxmox keeps its own quorum without this host. No series if that cannot be known.")
		cephSurvives = host.Gauge("host_loss_ceph_survives", "Whether Ceph's placement groups are clean, and every pool and the monitors keep working without this host. No series without a Ceph that is read.")
		guestRoom    = host.Gauge("host_loss_guest_headroom_bytes",
			"Free memory on the other usable hosts, minus the configured memory of this host's running and paused guests (ha or all). "+
				"A positive value does not guarantee that each guest fits, or that HA's rules allow it.", "guests")

		info      = node.Gauge("placement_info", "The guest and host that a node runs in, and how they were matched. The vmid is empty for a node that is the host itself.", "pve_cluster", "pve_host", "vmid", "method")
		unmatched = node.Gauge("placement_unmatched", "1, with the reason why a node is tied to no guest. not_found is normal for bare metal.", "reason")
		unbacked  = node.Gauge("node_memory_unbacked_bytes", "Memory that the node advertises above what its guest is guaranteed. Nodes in one guest share the amount.")
		zoneStale = node.Gauge("node_zone_stale", "Whether the node's zone label names another host than the one that it is on. No series if it names no host.", "zone")
		guestDown = node.Gauge("node_ready_on_stopped_guest", "Whether the node is Ready although its guest is not running.")

		nodes        = share.Gauge("placement_nodes", "Nodes on the host.")
		controlPlane = share.Gauge("placement_control_plane_nodes", "Members of the control plane on the host: the etcd nodes if the cluster has any.")
		pods         = share.Gauge("placement_pods", "Pods on the host's nodes.")
		requests     = share.Gauge("placement_resource_requests", "What the pods on the host's nodes request.", "resource", "unit")
		limits       = share.Gauge("placement_resource_limits", "Sum of the limits of the pods on the host's nodes.", "resource", "unit")
		gameServers  = share.Gauge("placement_gameservers", "Game servers on the host's nodes. The operator's ops states show 0, so that one can wait for a host to empty.", "ops_state")
		survives     = share.Gauge("host_loss_control_plane_survives", "Whether more than half of the control plane, and an API server, are Ready on other hosts. No series if that cannot be known, or rests on bare metal.")
		headroom     = share.Gauge("host_loss_headroom",
			"Unrequested resources of the Ready, schedulable nodes on other hosts, minus the requests of the pods that must move. "+
				"A positive value does not guarantee that each pod fits, or that affinity and taints allow it.", "resource", "unit")
		down = share.Gauge("host_loss_workload_down",
			"1 for each workload of two or more pods whose Ready pods are all on this host.", "namespace", "workload_kind", "workload")
		single = share.Gauge("host_loss_single_pod_workloads", "Workloads whose only pod is on this host.")

		simulated = newSimulationMetrics(c, host, share)
	)
	writeGames := placementGameMetrics(share)
	writeNode := func(w *expo.Writer, kubeCluster string, n *placement.Node) {
		o := node.Of(w, kubeCluster, n.Name)
		if n.Guest != nil {
			o.Set(info, 1, n.Host.Source.Name, n.Host.Name, strconv.Itoa(n.Guest.VMID), string(n.Method))
		} else if n.Host != nil {
			o.Set(info, 1, n.Host.Source.Name, n.Host.Name, "", string(n.Method))
		}
		o.Named(unmatched, string(n.Unmatched))
		o.Reading(unbacked, n.UnbackedMemory())
		o.Reading(zoneStale, n.ZoneStale().Float(), n.Zone)
		o.Reading(guestDown, n.ReadyOnStoppedGuest().Float())
	}
	writeShare := func(o *expo.Object, k *outage.KubeOutcome) {
		o.Set(nodes, float64(len(k.Nodes)))
		o.Set(controlPlane, float64(k.ControlPlane.MembersLost))
		o.Reading(survives, k.ControlPlane.Survives.Float().If(!k.ControlPlane.RestsOnBareMetal))
		if !k.PodsKnown {
			return
		}
		o.Set(pods, float64(k.Pods))
		writeResources(o, requests, k.Requests)
		writeResources(o, limits, k.Limits)
		writeResources(o, headroom, k.Headroom)
		alone := 0.0
		for _, workload := range k.Workloads {
			if workload.Pods == 1 {
				alone++
			} else {
				o.Set(down, 1, workload.Namespace, workload.Kind, workload.Name)
			}
		}
		o.Set(single, alone)
		writeGames(o, k.Games)
	}
	return func(w *expo.Writer, s input) {
		opsStates := map[*placement.Cluster]map[*placement.Host]*label.Tally{}
		for i := range s.Placement.Clusters {
			cluster := &s.Placement.Clusters[i]
			opsStates[cluster] = opsStatesByHost(cluster, s.Placement.Hosts)
			for j := range cluster.Nodes {
				writeNode(w, cluster.Source.Name, &cluster.Nodes[j])
			}
		}
		if len(s.Placement.Hosts) == 0 {
			return
		}
		model := outage.New(s.Snapshot)
		summary := s.summary
		if summary == nil {
			summary = &outage.Summary{}
		} else {
			simulated.writeTime(w, summary)
			simulated.writeServers(w, summary)
		}
		for i := range s.Placement.Hosts {
			h := &s.Placement.Hosts[i]
			loss, o := model.Estimate(outage.TargetOf(h)), host.Of(w, h.Source.Name, h.Name)
			fates, ok := summary.Hosts[outage.HostKey{PVECluster: h.Source.Name, Name: h.Name}]
			if ok {
				simulated.writeHost(&o, fates)
			}
			o.Reading(quorum, loss.Proxmox[0].QuorumSurvives.Float())
			o.Reading(cephSurvives, loss.Proxmox[0].Ceph.Survives.Float())
			o.Reading(guestRoom, loss.Proxmox[0].Headroom, "all")
			o.Reading(guestRoom, loss.Proxmox[0].HAHeadroom, "ha")
			for _, k := range loss.Kubernetes {
				if k.Cluster.Incomplete {
					continue
				}
				o := share.Of(w, k.Cluster.Source.Name, h.Source.Name, h.Name)
				writeShare(&o, k)
				if k.PodsKnown {
					simulated.writePods(&o, fates.Pods[k.Cluster.Source.Name])
					simulated.writeVolumes(&o, fates.VolumesDown[k.Cluster.Source.Name])
				}
				if tally := opsStates[k.Cluster][h]; tally != nil {
					writeTally(&o, gameServers, *tally)
				}
			}
		}
	}
}

func placementCollector() collector {
	return collector{
		name: "placement", help: "which host each node is on, and what losing a host costs",
		declare: placementMetrics,
		proxmox: []string{
			proxmox.PartStatus, proxmox.PartConfig, proxmox.PartHA, proxmox.PartQuorum, proxmox.PartQDevice, proxmox.PartReplication,
			proxmox.PartCeph, proxmox.PartStorageConfig, proxmox.PartMappings, proxmox.PartHardware, proxmox.PartHARules, proxmox.PartAddresses,
		},
		kubernetes: append([]string{kube.PartNodes, kube.PartPods}, kube.SchedulingParts()...),
	}
}
