package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func nodeMetrics(c *catalog) fill {
	cluster, node := c.subject("kube_cluster"), c.subject("kube_cluster", "node")
	var (
		unscheduled = cluster.gauge("unscheduled_pods", "Pods that are bound to no node.")
		asked       = cluster.gauge("unscheduled_resource_requests", "What the pods that are bound to no node request.", "resource", "unit")

		info = node.gauge("node_info", "A Kubernetes node.",
			"kubelet_version", "kernel_version", "os_image", "container_runtime_version", "provider_id", "system_uuid", "pod_cidr", "internal_ip")
		created       = node.gauge("node_creation_timestamp_seconds", "When the node was registered.")
		role          = node.gauge("node_role", "1 for each role of the node.", "role")
		address       = node.gauge("node_address", "1 for each address of the node.", "type", "address")
		taint         = node.gauge("node_taint", "1 for each taint of the node.", "key", "value", "effect")
		condition     = node.gauge("node_condition", "1 for the status of each condition: true, false or unknown.", "condition", "status")
		unschedulable = node.gauge("node_unschedulable", "Whether the node is cordoned.")
		images        = node.gauge("node_images", "Container images that the node lists. By default the kubelet lists at most 50.")
		imageBytes    = node.gauge("node_images_size_bytes", "Size of the images that the node lists.")
		capacity      = node.gauge("node_resource_capacity", "What the node has of a resource.", "resource", "unit")
		allocatable   = node.gauge("node_resource_allocatable", "What the node offers to pods.", "resource", "unit")
		requests      = node.gauge("node_resource_requests", "What the node's pods request, as the scheduler counts it.", "resource", "unit")
		limits        = node.gauge("node_resource_limits", "Sum of the limits of the node's pods. A missing limit adds 0.", "resource", "unit")
		requestsRatio = node.gauge("node_resource_requests_ratio", "Requests over allocatable. No series where that is 0.", "resource")
		limitsRatio   = node.gauge("node_resource_limits_ratio", "Limits over allocatable. No series where that is 0.", "resource")
		pods          = node.gauge("node_pods", "Pods that hold resources on the node: all but those that have succeeded or failed.")
		podsRatio     = node.gauge("node_pods_ratio", "Pods over allocatable pods.")
		unlimited     = node.gauge("node_pods_without_limit", "Pods in which some container has no limit on the resource.", "resource")
	)
	return eachKubernetes(func(w *writer, k *kube.Snapshot) {
		if k.Unscheduled != nil {
			o := cluster.of(w, k.Name)
			o.set(unscheduled, float64(len(k.Unscheduled.Pods)))
			o.resources(asked, k.Unscheduled.Requests)
		}
		for i := range k.Nodes {
			n, system := &k.Nodes[i], &k.Nodes[i].System
			o := node.of(w, k.Name, n.Name)
			o.set(info, 1, system.KubeletVersion, system.KernelVersion, system.OSImage, system.ContainerRuntimeVersion,
				n.ProviderID, system.SystemUUID, n.PodCIDR, n.InternalIP())
			o.reading(created, maybe.Unix(n.Created))
			for _, name := range n.Roles {
				o.set(role, 1, name)
			}
			for _, a := range n.Addresses {
				o.set(address, 1, a.Type, a.Address)
			}
			for _, t := range n.Taints {
				o.set(taint, 1, t.Key, t.Value, t.Effect)
			}
			for _, c := range n.Conditions {
				for _, status := range []string{"false", "true", "unknown"} {
					o.is(condition, c.Status == status, c.Type, status)
				}
			}
			o.is(unschedulable, n.Unschedulable)
			o.set(images, float64(n.ImageCount))
			o.set(imageBytes, n.ImageBytes)
			o.resources(capacity, n.Capacity)
			o.resources(allocatable, n.Allocatable)
			for a := range n.Allocated {
				o.set(requests, a.Requests, a.Resource, kube.Unit(a.Resource))
				o.set(limits, a.Limits, a.Resource, kube.Unit(a.Resource))
				o.reading(requestsRatio, a.RequestsRatio, a.Resource)
				o.reading(limitsRatio, a.LimitsRatio, a.Resource)
			}
			if a := n.Allocation; a != nil {
				o.set(pods, float64(len(a.Pods)))
				o.reading(podsRatio, n.PodsRatio())
				o.set(unlimited, float64(a.NoCPULimit), kube.CPU)
				o.set(unlimited, float64(a.NoMemoryLimit), kube.Memory)
			}
		}
	})
}

func (o *object) resources(m *metric, amounts kube.Resources) {
	for _, a := range amounts {
		o.set(m, a.Base(), a.Name, kube.Unit(a.Name))
	}
}
