package rig

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Resources reads a list such as "cpu=500m memory=1Gi".
func Resources(list string) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for item := range strings.FieldsSeq(list) {
		name, quantity, _ := strings.Cut(item, "=")
		resources[corev1.ResourceName(name)] = resource.MustParse(quantity)
	}
	return resources
}

// Node returns a Ready node with 8 CPUs and 16 GiB.
func Node(name, uuid string, roles ...string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
	for _, role := range roles {
		node.Labels["node-role.kubernetes.io/"+role] = ""
	}
	node.Status.Capacity, node.Status.Allocatable = Resources("cpu=8 memory=16Gi pods=110"), Resources("cpu=8 memory=16Gi pods=110")
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.NodeInfo.SystemUUID = uuid
	return node
}

// Pod returns a pod in the default namespace, with one container that has the requests.
func Pod(name, node, requests string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
		Spec: corev1.PodSpec{NodeName: node, TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{
			{Name: "main", Image: "example.invalid/app", Resources: corev1.ResourceRequirements{Requests: Resources(requests)}},
		}},
	}
}

// AddNodes creates nodes, with their status.
func (k *Kubernetes) AddNodes(t testing.TB, nodes ...*corev1.Node) {
	t.Helper()
	for _, node := range nodes {
		_, err := k.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		Must(t, err)
	}
}

// AddPods creates pods, and sets the status of those that have a phase.
func (k *Kubernetes) AddPods(t testing.TB, pods ...*corev1.Pod) {
	t.Helper()
	for _, pod := range pods {
		created, err := k.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
		if err == nil && pod.Status.Phase != "" {
			qos := created.Status.QOSClass
			created.Status, created.Status.QOSClass = pod.Status, qos
			_, err = k.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), created, metav1.UpdateOptions{})
		}
		Must(t, err)
	}
}

// InstallGameCRDs installs stand-ins for OpenKruiseGame's CRDs. They take any
// field, and a status is written with the rest of its object.
func (k *Kubernetes) InstallGameCRDs(t testing.TB) {
	t.Helper()
	var crds strings.Builder
	for _, kind := range []string{"GameServer", "GameServerSet"} {
		fmt.Fprintf(&crds, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.game.kruise.io}
spec:
  group: game.kruise.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, kind, strings.ToLower(kind))
	}
	k.Kubectl(t, crds.String(), "create", "-f", "-")
	k.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
}

// GameServer returns the YAML of a game server in the default namespace.
func GameServer(name, set, state, opsState string) string {
	return fmt.Sprintf(`---
apiVersion: game.kruise.io/v1alpha1
kind: GameServer
metadata: {name: %s, namespace: default, labels: {game.kruise.io/owner-gss: %s}}
spec: {opsState: %s}
status: {currentState: %s, deletionPriority: "10", updatePriority: 1}
`, name, set, opsState, state)
}

// GameServerSet returns the YAML of a set in the default namespace.
func GameServerSet(name string, desired, ready int) string {
	return fmt.Sprintf(`---
apiVersion: game.kruise.io/v1alpha1
kind: GameServerSet
metadata: {name: %s, namespace: default}
spec: {replicas: %d}
status: {currentReplicas: %[2]d, readyReplicas: %[3]d, availableReplicas: %[3]d, updatedReplicas: %[2]d}
`, name, desired, ready)
}
