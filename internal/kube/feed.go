package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// feed is one kind of object, and where it goes.
type feed struct {
	part, apiVersion, kind, resource string
	fieldSelector                    string
	optional                         bool // it need not be installed
	polled                           bool // it has no watch
	sink                             sink
}

func (s *store) feeds(parts []string) []feed {
	const game = "game.kruise.io/v1alpha1"
	return slices.DeleteFunc([]feed{
		{part: PartNodes, apiVersion: "v1", kind: "Node", resource: "nodes", sink: &s.nodes},
		{part: PartPods, apiVersion: "v1", kind: "Pod", resource: "pods", fieldSelector: "status.phase!=Succeeded,status.phase!=Failed", sink: &s.pods},
		{part: PartEvents, apiVersion: "v1", kind: "Event", resource: "events", fieldSelector: "involvedObject.kind=Node", sink: &s.events},
		{part: PartUsage, apiVersion: "metrics.k8s.io/v1beta1", kind: "NodeMetrics", resource: "nodes", optional: true, polled: true, sink: &s.usage},
		{part: PartGameServers, apiVersion: game, kind: "GameServer", resource: "gameservers", optional: true, sink: &s.servers},
		{part: PartGameServerSets, apiVersion: game, kind: "GameServerSet", resource: "gameserversets", optional: true, sink: &s.sets},
	}, func(f feed) bool { return !slices.Contains(parts, f.part) })
}

func (s *store) reduceNode(o object) (*metav1.ObjectMeta, *NodeRecord, error) {
	var node corev1.Node
	if err := o.decode(&node); err != nil {
		return nil, nil, err
	}
	node.Namespace = "" // nodes have none, whatever a dump says
	return &node.ObjectMeta, newNodeRecord(&node, s.detail), nil
}

func (s *store) reduceEvent(o object) (*metav1.ObjectMeta, *Event, error) {
	var event corev1.Event
	err := o.decode(&event)
	return &event.ObjectMeta, newEvent(&event, s.detail), err
}

func reduceUsage(o object) (*metav1.ObjectMeta, *Usage, error) {
	var metrics struct {
		metav1.ObjectMeta `json:"metadata"`
		Usage             corev1.ResourceList `json:"usage"`
	}
	err := o.decodeJSON(&metrics)
	cpu, hasCPU := metrics.Usage[corev1.ResourceCPU]
	memory, hasMemory := metrics.Usage[corev1.ResourceMemory]
	return &metrics.ObjectMeta, &Usage{
		Cores:       maybe.Of(float64(cpu.ScaledValue(resource.Nano)) / 1e9).If(hasCPU),
		MemoryBytes: maybe.Of(float64(memory.Value())).If(hasMemory),
	}, err
}

func reduceGameServer(o object) (*metav1.ObjectMeta, *GameServer, error) {
	var server gameServerObject
	err := o.decodeJSON(&server)
	return &server.ObjectMeta, newGameServer(&server), err
}

func reduceSet(o object) (*metav1.ObjectMeta, *setRecord, error) {
	var set gameServerSetObject
	err := o.decodeJSON(&set)
	return &set.ObjectMeta, newSetRecord(&set), err
}
