package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const oneNode = kubernetes + `, node="$node"`

func nodeBoard() Board {
	return Board{
		Name: "node", title: "Kubernetes node", whyEmpty: noKubernetes,
		variables: []*dashboard.QueryVariableBuilder{kubeClusterVariable(), variable("node", "Node", kubernetes.series("node_info"))},
		rows: []row{
			{"How is this node, and why is it slow?", append([]panel{nodeFacts(), nodePlace()}, neighbourPanels()...)},
			{"Its pods", []panel{nodeAllocation("CPU", cores(), cpu), nodeAllocation("Memory", size(), memory)}},
			{"Details", nodeDetails()},
		},
	}
}

func ofNode(metric string, matchers ...string) string {
	return oneNode.gauge("node", metric, matchers...)
}

func nodeFacts() panel {
	return list("Node", "By default the kubelet lists at most 50 images.",
		[]string{"node", "internal_ip", "kubelet_version", "os_image"},
		labelsOf(oneNode.newest("node", "internal_ip, kubelet_version, os_image", "node_info")),
		column{"Ready", verdict("no", "yes"), ofNode("node_condition", `condition="Ready"`, `status="true"`)},
		column{"Cordoned", yesOrNo(), ofNode("node_unschedulable")},
		column{"Pods", number(), ofNode("node_pods")},
		column{"Images", number(), ofNode("node_images")},
		column{"Size of images", size(), ofNode("node_images_size_bytes")},
		since("Registered", ofNode("node_creation_timestamp_seconds")),
	).sized(24, 4)
}

func nodePlace() panel {
	placed := oneNode.newest("node", anyHost+", vmid, method", "placement_info")
	return list("Its guest and host", "A node that is the host itself has no guest.",
		[]string{"name", "vmid", "pve_host", "pve_cluster", "method"},
		labelsOf(by("group", "name, vmid, method, "+anyHost, fmt.Sprintf("%s * on (%s) group_left (name) %s or on (node) %[1]s",
			placed, anyGuest, anyProxmox.newest(anyGuest, "name", "guest_info")))),
	).sized(24, 4).orElse(noGuestOfNode)
}

func nodeAllocation(title string, f format, resource string) panel {
	return graph(title, "A missing limit adds nothing to the limits. In use needs metrics.k8s.io.", f,
		line{"capacity", ofNode("node_resource_capacity", resource)},
		line{"allocatable", ofNode("node_resource_allocatable", resource)},
		line{"requested", ofNode("node_resource_requests", resource)},
		line{"limits", ofNode("node_resource_limits", resource)},
		line{"in use", ofNode("node_resource_usage", resource)})
}

func nodeDetails() []panel {
	return allOrElse(nothingToList,
		list("Conditions", "Ready should be true, and the kubelet's other conditions false.", []string{"condition", "status"},
			labelsOf(oneNode.gauge("condition, status", "node_condition")+" == 1")).sized(8, 7),
		list("Taints", "Only pods that tolerate these are scheduled here.", []string{"key", "value", "effect"},
			labelsOf(oneNode.gauge("key, value, effect", "node_taint"))).sized(8, 7),
		list("Addresses", "As the kubelet reports them.", []string{"type", "address"},
			labelsOf(oneNode.gauge("type, address", "node_address"))).sized(8, 7),
	)
}
