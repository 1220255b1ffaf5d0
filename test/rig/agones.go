package rig

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// agonesCRDs have the names, subresources and status fields of Agones' own, with
// its types, nulls and defaults. A server's status is no subresource, and a fleet's is.
const agonesCRDs = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gameservers.agones.dev}
spec:
  group: agones.dev
  scope: Namespaced
  names: {kind: GameServer, plural: gameservers, shortNames: [gs]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        scale: {specReplicasPath: .spec.immutableReplicas, statusReplicasPath: .status.immutableReplicas}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties: {immutableReplicas: {type: integer, default: 1}}
            status:
              type: object
              properties:
                state:
                  type: string
                  enum: [Allocated, Creating, Error, PortAllocation, Ready, RequestReady, Reserved, Scheduled, Shutdown, Starting, Unhealthy]
                nodeName: {type: string}
                immutableReplicas: {type: integer, default: 1}
                players:
                  type: object
                  nullable: true
                  properties: {count: {type: integer}, capacity: {type: integer}, ids: {type: array, nullable: true, items: {type: string}}}
                counters:
                  type: object
                  nullable: true
                  additionalProperties:
                    type: object
                    properties: {count: {type: integer, default: 0}, capacity: {type: integer, default: 1000}}
                lists:
                  type: object
                  nullable: true
                  additionalProperties:
                    type: object
                    properties: {values: {type: array, default: [], items: {type: string}}, capacity: {type: integer, default: 1000}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.agones.dev}
spec:
  group: agones.dev
  scope: Namespaced
  names: {kind: Fleet, plural: fleets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {replicas: {type: integer}}}
            status:
              type: object
              properties:
                {replicas: {type: integer}, readyReplicas: {type: integer}, reservedReplicas: {type: integer}, allocatedReplicas: {type: integer}}
`

// InstallAgonesCRDs installs stand-ins for Agones' CRDs.
func (k *Kubernetes) InstallAgonesCRDs(t testing.TB) {
	t.Helper()
	k.Kubectl(t, agonesCRDs, "create", "-f", "-")
	k.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
}

// AgonesServer returns the YAML of a server in the default namespace. More holds further fields of its status.
func AgonesServer(name, fleet, node, state, more string) string {
	return fmt.Sprintf(`---
apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: %s, namespace: default, labels: {agones.dev/fleet: %q}}
spec: {template: {}}
status: {state: %s, nodeName: %q, %s}
`, name, fleet, state, node, more)
}

// AgonesFleet returns the YAML of a fleet in the default namespace, with no status.
func AgonesFleet(name string, desired int) string {
	return fmt.Sprintf("---\n{apiVersion: agones.dev/v1, kind: Fleet, metadata: {name: %s, namespace: default}, spec: {replicas: %d, template: {}}}\n", name, desired)
}

// AgonesPod returns the pod of the server of that name.
func AgonesPod(name, node string) *corev1.Pod {
	pod := Pod(name, node, "cpu=100m")
	pod.Labels = map[string]string{"agones.dev/role": "gameserver", "agones.dev/gameserver": name, "agones.dev/safe-to-evict": "false"}
	return pod
}
