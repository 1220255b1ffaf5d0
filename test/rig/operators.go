package rig

import (
	"fmt"
	"strings"
	"testing"
)

// operatorCRD has the group, version, names and status subresource of an operator's own CRD, and takes any field.
const operatorCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[4]s, plural: %[3]ss}
  versions:
    - name: %[2]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// InstallOperatorCRDs installs stand-ins for the CRDs of Longhorn and Rook that the exporter reads.
func (k *Kubernetes) InstallOperatorCRDs(t testing.TB) {
	t.Helper()
	var crds strings.Builder
	for _, kind := range []string{"Volume", "Replica", "Setting"} {
		fmt.Fprintf(&crds, operatorCRD, "longhorn.io", "v1beta2", strings.ToLower(kind), kind)
	}
	for _, kind := range []string{"CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"} {
		fmt.Fprintf(&crds, operatorCRD, "ceph.rook.io", "v1", strings.ToLower(kind), kind)
	}
	k.Kubectl(t, crds.String(), "create", "-f", "-")
	k.Kubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
}
