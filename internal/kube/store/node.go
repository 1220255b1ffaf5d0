package store

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
)

func newNodeRecord(node *corev1.Node, detail bool) *kube.NodeRecord {
	n := &kube.NodeRecord{
		Name: node.Name, UID: string(node.UID), Created: node.CreationTimestamp.Time,
		ProviderID: node.Spec.ProviderID, InstanceID: node.Annotations["proxmox.sinextra.dev/instance-id"],
		Zone: node.Labels[corev1.LabelTopologyZone], PodCIDR: node.Spec.PodCIDR,
		Unschedulable: node.Spec.Unschedulable, System: newSystem(&node.Status.NodeInfo),
		Capacity: newResources(node.Status.Capacity), Allocatable: newResources(node.Status.Allocatable),
		Roles: roles(node.Labels), ImageCount: len(node.Status.Images),
	}
	n.ExternalDatastore = namesDatastore(node.Annotations)
	_, n.MicroK8sMember = node.Labels["node.kubernetes.io/microk8s-controlplane"]
	if detail {
		n.DetailLabels = kube.NewLabels(node.Labels)
		n.Annotations = shownAnnotations(node.Annotations)
	}
	for _, c := range node.Status.Conditions {
		condition := kube.Condition{Type: label.Shared(string(c.Type)), Status: conditionStatus(c.Status), Since: c.LastTransitionTime.Time}
		if detail {
			condition.Reason, condition.Message = label.Shared(c.Reason), label.Shared(c.Message)
		}
		n.Conditions = append(n.Conditions, condition)
	}
	for _, t := range node.Spec.Taints {
		n.Taints = append(n.Taints, kube.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	for _, a := range node.Status.Addresses {
		n.Addresses = append(n.Addresses, kube.Address{Type: label.Shared(string(a.Type)), Address: a.Address})
	}
	// A repeat would be a duplicate series, and fail the whole scrape.
	n.Conditions = distinct(n.Conditions, func(c kube.Condition) string { return c.Type })
	n.Taints = distinct(n.Taints, func(t kube.Taint) kube.Taint { return t })
	n.Addresses = distinct(n.Addresses, func(a kube.Address) kube.Address { return a })

	for _, image := range node.Status.Images {
		n.ImageBytes += float64(image.SizeBytes)
		if detail && len(image.Names) > 0 {
			// The shortest name is the tag rather than the digest.
			name := slices.MinFunc(image.Names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
			n.Images = append(n.Images, kube.Image{Name: label.Shared(name), Bytes: image.SizeBytes})
		}
	}
	return n
}

// namesDatastore looks at the annotations in which k3s and RKE2 show a server's flags and environment.
func namesDatastore(annotations map[string]string) bool {
	for _, prefix := range []string{"k3s.io/", "rke2.io/"} {
		if strings.Contains(annotations[prefix+"node-args"], "--datastore-endpoint") ||
			strings.Contains(annotations[prefix+"node-env"], "_DATASTORE_ENDPOINT") {
			return true
		}
	}
	return false
}

// maxAnnotationBytes is more than an address, an ID or a list of CSI drivers takes, and less than a manifest.
const maxAnnotationBytes = 1024

// shownAnnotations leaves out the annotations that are very long, and those whose key suggests a manifest, a command line or a secret.
func shownAnnotations(annotations map[string]string) kube.Labels {
	private := []string{"last-applied", "/applied", "node-args", "node-env", "token", "secret", "password", "credential", "private"}
	shown := map[string]string{}
	for key, value := range annotations {
		lower := strings.ToLower(key)
		isPrivate := slices.ContainsFunc(private, func(word string) bool { return strings.Contains(lower, word) })
		// kube.Labels ends each key and value with a NUL.
		if !isPrivate && len(value) <= maxAnnotationBytes && !strings.Contains(key+value, "\x00") {
			shown[key] = value
		}
	}
	return kube.NewLabels(shown)
}

func newSystem(s *corev1.NodeSystemInfo) kube.System {
	return kube.System{
		KubeletVersion: label.Shared(s.KubeletVersion), ContainerRuntimeVersion: label.Shared(s.ContainerRuntimeVersion),
		KernelVersion: label.Shared(s.KernelVersion), OSImage: label.Shared(s.OSImage),
		OperatingSystem: label.Shared(s.OperatingSystem), Architecture: label.Shared(s.Architecture),
		SystemUUID: s.SystemUUID, MachineID: s.MachineID, BootID: s.BootID,
	}
}

func conditionStatus(status corev1.ConditionStatus) string {
	switch status {
	case corev1.ConditionTrue:
		return "true"
	case corev1.ConditionFalse:
		return "false"
	default:
		return "unknown"
	}
}

func roles(labels map[string]string) []string {
	var roles []string
	for key, value := range labels {
		if role, ok := strings.CutPrefix(key, "node-role.kubernetes.io/"); ok && role != "" {
			roles = append(roles, role)
		} else if key == "kubernetes.io/role" && value != "" {
			roles = append(roles, value)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// distinct keeps the first item of each key.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[key(item)]
		seen[key(item)] = true
		return repeat
	})
}
