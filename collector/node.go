package collector

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func nodeMetrics(c *expo.Catalog) fill {
	cluster, node := c.Subject("kube_cluster"), c.Subject("kube_cluster", "node")
	var (
		unscheduled = cluster.Gauge("unscheduled_pods", "Pods that are bound to no node.")
		asked       = cluster.Gauge("unscheduled_resource_requests", "What the pods that are bound to no node request.", "resource", "unit")

		info = node.Gauge("node_info", "A Kubernetes node.",
			"kubelet_version", "kernel_version", "os_image", "container_runtime_version", "provider_id", "system_uuid", "pod_cidr", "internal_ip")
		created       = node.Gauge("node_creation_timestamp_seconds", "When the node was registered.")
		role          = node.Gauge("node_role", "1 for each role of the node.", "role")
		labels        = node.Gauge("node_label", "1 for each label of the node that --kubernetes.node-label names.", "key", "value")
		address       = node.Gauge("node_address", "1 for each address of the node.", "type", "address")
		taint         = node.Gauge("node_taint", "1 for each taint of the node.", "key", "value", "effect")
		condition     = node.Gauge("node_condition", "1 for the status of each condition: true, false or unknown.", "condition", "status")
		unschedulable = node.Gauge("node_unschedulable", "Whether the node is cordoned.")
		images        = node.Gauge("node_images", "Container images that the node lists. By default the kubelet lists at most 50.")
		imageBytes    = node.Gauge("node_images_size_bytes", "Size of the images that the node lists.")
		capacity      = node.Gauge("node_resource_capacity", "What the node has of a resource.", "resource", "unit")
		allocatable   = node.Gauge("node_resource_allocatable", "What the node offers to pods.", "resource", "unit")
		requests      = node.Gauge("node_resource_requests", "What the node's pods request, as the scheduler counts it.", "resource", "unit")
		limits        = node.Gauge("node_resource_limits", "Sum of the limits of the node's pods. A missing limit adds 0.", "resource", "unit")
		requestsRatio = node.Gauge("node_resource_requests_ratio", "Requests divided by allocatable. No series if allocatable is 0.", "resource")
		limitsRatio   = node.Gauge("node_resource_limits_ratio", "Limits divided by allocatable. No series if allocatable is 0.", "resource")
		pods          = node.Gauge("node_pods", "Pods that hold resources on the node: all but those that have succeeded or failed.")
		podsRatio     = node.Gauge("node_pods_ratio", "Pods divided by allocatable pods.")
		unlimited     = node.Gauge("node_pods_without_limit", "Pods in which some container has no limit on the resource.", "resource")
	)
	// Most of a node's series say what it is, which seldom changes.
	facts := expo.NewMemo(func(w *expo.Writer, n recordIn) {
		o, system := node.Of(w, n.cluster, n.Name), &n.System
		o.Set(info, 1, system.KubeletVersion, system.KernelVersion, system.OSImage, system.ContainerRuntimeVersion,
			n.ProviderID, system.SystemUUID, n.PodCIDR, n.InternalIP())
		o.Reading(created, maybe.Unix(n.Created))
		for _, name := range n.Roles {
			o.Set(role, 1, name)
		}
		for key, value := range n.ExportedLabels.All {
			o.Set(labels, 1, key, value)
		}
		for _, a := range n.Addresses {
			o.Set(address, 1, a.Type, a.Address)
		}
		for _, t := range n.Taints {
			o.Set(taint, 1, t.Key, t.Value, t.Effect)
		}
		for _, c := range n.Conditions {
			for _, status := range []string{"false", "true", "unknown"} {
				o.Is(condition, c.Status == status, c.Type, status)
			}
		}
		o.Is(unschedulable, n.Unschedulable)
		o.Set(images, float64(n.ImageCount))
		o.Set(imageBytes, n.ImageBytes)
		writeResources(&o, capacity, n.Capacity)
		writeResources(&o, allocatable, n.Allocatable)
	})
	allocations := eachKubernetes(func(w *expo.Writer, k *kube.Snapshot) {
		if k.Unscheduled != nil {
			o := cluster.Of(w, k.Name)
			o.Set(unscheduled, float64(len(k.Unscheduled.Pods)))
			writeResources(&o, asked, k.Unscheduled.Requests)
		}
		for i := range k.Nodes {
			n := &k.Nodes[i]
			o := node.Of(w, k.Name, n.Name)
			for a := range n.Allocated {
				unit := kube.Unit(a.Resource)
				o.Set(requests, a.Requests, a.Resource, unit)
				o.Set(limits, a.Limits, a.Resource, unit)
				o.Reading(requestsRatio, a.RequestsRatio, a.Resource)
				o.Reading(limitsRatio, a.LimitsRatio, a.Resource)
			}
			if a := n.Allocation; a != nil {
				o.Set(pods, float64(len(a.Pods)))
				o.Reading(podsRatio, n.PodsRatio())
				o.Set(unlimited, float64(a.NoCPULimit), kube.CPU)
				o.Set(unlimited, float64(a.NoMemoryLimit), kube.Memory)
			}
		}
	})
	return func(w *expo.Writer, in input) {
		facts.Fill(w, nodeRecords(in.Kubernetes))
		allocations(w, in)
	}
}

// recordIn is a node's record and the name of its cluster. A record is never changed, only replaced.
type recordIn struct {
	*kube.NodeRecord
	cluster string
}

func nodeRecords(clusters []*kube.Snapshot) []recordIn {
	var records []recordIn
	for _, k := range clusters {
		records = slices.Grow(records, len(k.Nodes))
		for i := range k.Nodes {
			records = append(records, recordIn{k.Nodes[i].NodeRecord, k.Name})
		}
	}
	return records
}

func writeResources(o *expo.Object, m *expo.Metric, amounts kube.Resources) {
	for _, a := range amounts {
		o.Set(m, a.Base(), a.Name, kube.Unit(a.Name))
	}
}
