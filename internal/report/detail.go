package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// NodeDetail is all that is known of a node. A list that is not known is nil.
type NodeDetail struct {
	NodeReport
	UID        Word        `json:"uid"`
	Created    *time.Time  `json:"created"`
	ProviderID Word        `json:"provider_id"`
	PodCIDR    Word        `json:"pod_cidr"`
	System     System      `json:"system"`
	Conditions []Condition `json:"conditions"`
	Taints     []Taint     `json:"taints"`
	Addresses  []Address   `json:"addresses"`
	Images     []Image     `json:"images"`
	Pods       []Pod       `json:"pods"`
	Events     []Event     `json:"events"` // newest first

	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"` // but for those that are very long or may hold a secret
}

// System is what the kubelet says of its machine.
type System struct {
	KubeletVersion          Word `json:"kubelet_version"`
	ContainerRuntimeVersion Word `json:"container_runtime_version"`
	KernelVersion           Word `json:"kernel_version"`
	OSImage                 Word `json:"os_image"`
	OperatingSystem         Word `json:"operating_system"`
	Architecture            Word `json:"architecture"`
	SystemUUID              Word `json:"system_uuid"`
	MachineID               Word `json:"machine_id"`
	BootID                  Word `json:"boot_id"`
}

// Condition is a node condition.
type Condition struct {
	Type    string     `json:"condition"`
	Status  string     `json:"status"`
	Since   *time.Time `json:"since"`
	Reason  string     `json:"reason"`
	Message string     `json:"message"`
}

// Taint is a node taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Effect string `json:"effect"`
}

// Address is a node address.
type Address struct {
	Type    string `json:"type"`
	Address string `json:"address"`
}

// Image is a container image on the node.
type Image struct {
	Name  string `json:"image"`
	Bytes int64  `json:"size_bytes"`
}

// Pod is a pod that holds resources on the node.
type Pod struct {
	Namespace   string  `json:"namespace"`
	Name        string  `json:"pod"`
	Terminating bool    `json:"terminating"`
	Requests    Amounts `json:"requests"`
	Limits      Amounts `json:"limits"`
	Workload    Subject `json:"-"` // empty if it belongs to none
}

// Amounts are in cores, bytes or plain numbers, by resource. One that is not set is left out.
type Amounts map[string]float64

// Event is an event about the node.
type Event struct {
	Reason   string     `json:"reason"`
	Severity string     `json:"severity"`
	Count    int32      `json:"count"`
	Last     *time.Time `json:"last_seen"`
	Message  string     `json:"message"`
}

// Detail is ForNode, with the names of pods and the messages of events.
func Detail(snapshot *stack.Snapshot, options check.Options, kubeCluster, node string) (*NodeDetail, error) {
	source, n, err := findNode(snapshot, kubeCluster, node)
	if err != nil {
		return nil, err
	}
	d := describe(source.Name, n)
	// Node detail has a switch of its own.
	enabled := options.Enabled
	options.Enabled = func(collector string) bool { return collector == "node" || enabled(collector) }
	d.NodeReport = *nodeReport(snapshot, options, source, n)
	if source.Known.Events {
		d.Events = convert(n.RecentEvents, func(e *kube.Event) Event {
			return Event{Reason: e.Reason, Severity: e.Severity, Count: e.Count, Last: moment(e.Last), Message: e.Message}
		})
	}
	return d, nil
}

func describe(kubeCluster string, n *kube.Node) *NodeDetail {
	s := &n.System
	d := &NodeDetail{
		UID: Word(n.UID), Created: moment(n.Created), ProviderID: Word(n.ProviderID), PodCIDR: Word(n.PodCIDR),
		System: System{
			KubeletVersion: Word(s.KubeletVersion), ContainerRuntimeVersion: Word(s.ContainerRuntimeVersion),
			KernelVersion: Word(s.KernelVersion), OSImage: Word(s.OSImage), OperatingSystem: Word(s.OperatingSystem), Architecture: Word(s.Architecture),
			SystemUUID: Word(s.SystemUUID), MachineID: Word(s.MachineID), BootID: Word(s.BootID),
		},
		Conditions: convert(n.Conditions, func(c kube.Condition) Condition {
			return Condition{Type: c.Type, Status: c.Status, Since: moment(c.Since), Reason: c.Reason, Message: c.Message}
		}),
		Taints:    convert(n.Taints, func(t kube.Taint) Taint { return Taint(t) }),
		Addresses: convert(n.Addresses, func(a kube.Address) Address { return Address(a) }),
		Images:    convert(n.Images, func(i kube.Image) Image { return Image(i) }),
		Labels:    maps.Collect(n.DetailLabels.All), Annotations: map[string]string{},
	}
	for key, value := range n.Annotations.All {
		d.Annotations[key] = secret.Remove(value) // a harmless key can hold a URL with a password
	}
	if n.Allocation != nil {
		d.Pods = convert(n.Allocation.Pods, func(p *kube.Pod) Pod {
			pod := Pod{Namespace: p.Namespace, Name: p.Name, Terminating: p.Terminating, Requests: amounts(p.Requests), Limits: amounts(p.Limits)}
			if p.Workload != (unique.Handle[kube.Workload]{}) {
				pod.Workload = WorkloadSubject(kubeCluster, p.Workload.Value())
			}
			return pod
		})
		slices.SortFunc(d.Pods, func(a, b Pod) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	}
	return d
}

func amounts(resources kube.Resources) Amounts {
	a := make(Amounts, len(resources))
	for _, r := range resources {
		a[r.Name] = r.Base()
	}
	return a
}

// Text writes the amount of a resource, or "" if it is not set.
func (a Amounts) Text(resource string) string {
	value, ok := a[resource]
	if !ok {
		return ""
	}
	return words.Quantity(maybe.Of(value), kube.Unit(resource))
}

// Unhealthy reports whether the condition is known to mean trouble.
func (c Condition) Unhealthy() bool { return check.Unhealthy(c.Type, c.Status) }

// Size writes the image's size.
func (i Image) Size() string { return words.Quantity(maybe.Of(float64(i.Bytes)), words.Byte) }

// convert never returns nil, which would mean unknown.
func convert[From, To any](items []From, f func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}
