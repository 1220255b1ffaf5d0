package store

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/game/agones"
	"github.com/pvestack/pvestack_exporter/internal/game/kruise"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Feed is one kind of object, and where it goes.
type Feed struct {
	Part, APIVersion, Kind, Resource string
	LaterAPIVersion                  string // to ask for if the server lacks APIVersion
	FieldSelector                    string
	AddOn                            bool // it need not be installed
	Optional                         bool // see health.Spec
	Polled                           bool // it has no watch
	Sink                             Sink
}

// table has a row for each part.
func (s *Store) table() []Feed {
	return append([]Feed{
		{Part: kube.PartNodes, APIVersion: "v1", Kind: "Node", Resource: "nodes", Sink: &s.nodes},
		{Part: kube.PartPods, APIVersion: "v1", Kind: "Pod", Resource: "pods", FieldSelector: "status.phase!=Succeeded,status.phase!=Failed", Sink: &s.pods},
		{Part: kube.PartEvents, APIVersion: "v1", Kind: "Event", Resource: "events", FieldSelector: "involvedObject.kind=Node", Sink: &s.events},
		{
			Part: kube.PartUsage, APIVersion: "metrics.k8s.io/v1beta1", LaterAPIVersion: "metrics.k8s.io/v1",
			Kind: "NodeMetrics", Resource: "nodes", AddOn: true, Polled: true, Sink: &s.usage,
		},
		{Part: kube.PartGameServers, APIVersion: kruise.APIVersion, Kind: "GameServer", Resource: "gameservers", AddOn: true, Sink: &s.games.kruiseServers},
		{Part: kube.PartGameServerSets, APIVersion: kruise.APIVersion, Kind: "GameServerSet", Resource: "gameserversets", AddOn: true, Sink: &s.games.kruiseSets},
		{Part: kube.PartAgonesServers, APIVersion: agones.APIVersion, Kind: "GameServer", Resource: "gameservers", AddOn: true, Optional: true, Sink: &s.games.agonesServers},
		{Part: kube.PartAgonesFleets, APIVersion: agones.APIVersion, Kind: "Fleet", Resource: "fleets", AddOn: true, Optional: true, Sink: &s.games.agonesFleets},
		{Part: kube.PartBudgets, APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Resource: "poddisruptionbudgets", Optional: true, Sink: &s.scheduling.budgets},
		{Part: kube.PartClaims, APIVersion: "v1", Kind: "PersistentVolumeClaim", Resource: "persistentvolumeclaims", Optional: true, Sink: &s.scheduling.claims},
		{Part: kube.PartVolumes, APIVersion: "v1", Kind: "PersistentVolume", Resource: "persistentvolumes", Optional: true, Sink: &s.scheduling.volumes},
		{Part: kube.PartCSINodes, APIVersion: "storage.k8s.io/v1", Kind: "CSINode", Resource: "csinodes", Optional: true, Sink: &s.scheduling.csiNodes},
		{Part: kube.PartNamespaces, APIVersion: "v1", Kind: "Namespace", Resource: "namespaces", Optional: true, Sink: &s.scheduling.namespaces},
		{Part: kube.PartServices, APIVersion: "v1", Kind: "Service", Resource: "services", Optional: true, Sink: &s.scheduling.services},
	}, s.operators.feeds()...)
}

// Table returns every kind that can be read, with sinks that lead nowhere.
func Table() []Feed { return New(Options{}).table() }

// Feeds returns the feeds of the parts that are to be read.
func (s *Store) Feeds() []Feed { return s.feeds }

func (s *Store) reduceNode(o Object) (*metav1.ObjectMeta, *kube.NodeRecord, error) {
	var node corev1.Node
	if err := s.nodeJSON.transcode(o).Decode(&node); err != nil {
		return nil, nil, err
	}
	node.Namespace = "" // nodes have none, whatever a dump says
	record := newNodeRecord(&node, s.detail)
	if s.simulated {
		record.Labels = kube.NewLabels(node.Labels)
	}
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return !slices.Contains(s.nodeLabels, key) })
	record.ExportedLabels = kube.NewLabels(node.Labels)
	return &node.ObjectMeta, record, nil
}

func (s *Store) reduceEvent(o Object) (*metav1.ObjectMeta, *eventRecord, error) {
	var event corev1.Event
	err := o.Decode(&event)
	return &event.ObjectMeta, newEventRecord(&event, s.detail), err
}

func reduceUsage(o Object) (*metav1.ObjectMeta, *kube.Usage, error) {
	var metrics struct {
		metav1.ObjectMeta `json:"metadata"`
		Usage             corev1.ResourceList `json:"usage"`
	}
	err := o.decodeJSON(&metrics)
	cpu, hasCPU := metrics.Usage[corev1.ResourceCPU]
	memory, hasMemory := metrics.Usage[corev1.ResourceMemory]
	return &metrics.ObjectMeta, &kube.Usage{
		Cores:       maybe.Of(cores(cpu)).If(hasCPU),
		MemoryBytes: maybe.Of(newAmount(kube.Memory, memory).Value).If(hasMemory),
	}, err
}

// Group returns a feed's API group, which is empty for the core one.
func (f Feed) Group() string {
	group, _, found := strings.Cut(f.APIVersion, "/")
	if !found {
		return ""
	}
	return group
}

// ResourceName returns a feed's resource as kubectl takes it.
func (f Feed) ResourceName() string { return strings.TrimSuffix(f.Resource+"."+f.Group(), ".") }

// GroupPath returns the path of a feed's API group and version.
func (f Feed) GroupPath() string {
	if f.APIVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + f.APIVersion
}
