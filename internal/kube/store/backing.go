package store

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/label"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
)

func newBacking(v *corev1.PersistentVolumeSource) kube.Backing {
	switch {
	case v.CSI != nil:
		return csiBacking(v.CSI.Driver, v.CSI.VolumeHandle, v.CSI.VolumeAttributes)
	case v.Local != nil:
		return kube.Backing{Kind: kube.NodeDisk}
	case v.HostPath != nil:
		return kube.Backing{Kind: kube.HostPath, Name: v.HostPath.Path}
	case v.NFS != nil:
		return serverBacking(v.NFS.Server)
	case v.ISCSI != nil:
		return serverBacking(append([]string{v.ISCSI.TargetPortal}, v.ISCSI.Portals...)...)
	case v.RBD != nil:
		return cephBacking("rbd", kube.CephVolume{Pools: []string{cmp.Or(v.RBD.RBDPool, "rbd")}})
	case v.CephFS != nil:
		return cephBacking("cephfs", kube.CephVolume{})
	case v.FlexVolume != nil:
		return kube.Backing{Name: v.FlexVolume.Driver}
	}
	return kube.Backing{Name: "in-tree"}
}

// inlineBacking returns what serves a volume that a pod declares itself, and false if that is nothing outside the pod's node.
func inlineBacking(v *corev1.VolumeSource) (kube.Backing, bool) {
	switch {
	case v.NFS != nil:
		return serverBacking(v.NFS.Server), true
	case v.ISCSI != nil:
		return serverBacking(append([]string{v.ISCSI.TargetPortal}, v.ISCSI.Portals...)...), true
	case v.RBD != nil:
		return cephBacking("rbd", kube.CephVolume{Pools: []string{cmp.Or(v.RBD.RBDPool, "rbd")}}), true
	case v.CephFS != nil:
		return cephBacking("cephfs", kube.CephVolume{}), true
	case v.Glusterfs != nil:
		return kube.Backing{Name: "glusterfs"}, true
	case v.CSI != nil:
		// Any other inline CSI volume lives and dies with its pod, as those of secrets and certificates do.
		backing := csiBacking(v.CSI.Driver, "", v.CSI.VolumeAttributes)
		return backing, backing.Kind == kube.Server
	}
	return kube.Backing{}, false
}

func csiBacking(driver, handle string, attributes map[string]string) kube.Backing {
	nodeDiskDrivers := []string{
		"topolvm.io", "topolvm.cybozu.com", "local.csi.openebs.io", "zfs.csi.openebs.io", "rawfile.csi.openebs.io",
		"directpv-min-io", "hostpath.csi.k8s.io", "kubevirt.io.hostpath-provisioner", "lvm.csi.metal-stack.io",
	}
	switch {
	case driver == longhorn.Driver:
		return kube.Backing{Kind: kube.LonghornReplicas, Name: handle}
	case strings.HasSuffix(driver, "rbd.csi.ceph.com"), strings.HasSuffix(driver, "cephfs.csi.ceph.com"):
		pools := slices.DeleteFunc([]string{attributes["pool"], attributes["dataPool"]}, func(pool string) bool { return pool == "" })
		return cephBacking(driver, kube.CephVolume{ClusterID: attributes["clusterID"], Pools: pools, Filesystem: attributes["fsName"]})
	case driver == "csi.proxmox.sinextra.dev":
		// REGION/ZONE/STORAGE/DISK
		if fields := strings.SplitN(handle, "/", 4); len(fields) == 4 {
			return kube.Backing{Kind: kube.ProxmoxStorage, Name: label.Shared(fields[2])}
		}
	// The second is democratic-csi, whose driver has the name that its user gave it.
	case slices.Contains(nodeDiskDrivers, driver), slices.Contains([]string{"hostpath", "zfs-local"}, attributes["node_attach_driver"]):
		return kube.Backing{Kind: kube.NodeDisk}
	}
	if servers := serversOf(attributes); len(servers) > 0 {
		return serverBacking(servers...)
	}
	return kube.Backing{Name: label.Shared(driver)}
}

// serversOf reads the attributes in which the NFS, SMB, iSCSI and Synology drivers and democratic-csi name their servers.
func serversOf(attributes map[string]string) []string {
	var servers []string
	for _, key := range []string{"server", "portal", "targetPortal", "dsm"} {
		if server := attributes[key]; server != "" {
			servers = append(servers, server)
		}
	}
	if share, ok := strings.CutPrefix(strings.ReplaceAll(attributes["source"], `\`, "/"), "//"); ok {
		server, _, _ := strings.Cut(share, "/")
		servers = append(servers, server)
	}
	return servers
}

func serverBacking(servers ...string) kube.Backing {
	for i := range servers {
		servers[i] = label.Shared(servers[i])
	}
	return kube.Backing{Kind: kube.Server, Servers: servers}
}

func cephBacking(driver string, volume kube.CephVolume) kube.Backing {
	return kube.Backing{Kind: kube.Ceph, Name: label.Shared(driver), Ceph: &volume}
}

// holdsData reports whether a hostPath volume is a folder for the pod's own data, and not a part of the node's system.
func holdsData(v *corev1.HostPathVolumeSource) bool {
	folders := []corev1.HostPathType{corev1.HostPathUnset, corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate}
	if v.Type != nil && !slices.Contains(folders, *v.Type) {
		return false
	}
	system := []string{
		"/boot", "/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/tmp", "/usr", "/opt/cni", "/var/log", "/var/run",
		"/var/lib/containerd", "/var/lib/docker", "/var/lib/kubelet", "/var/lib/rook",
	}
	folder := path.Clean(v.Path) + "/"
	return folder != "//" && !slices.ContainsFunc(system, func(prefix string) bool { return strings.HasPrefix(folder, prefix+"/") })
}

func reduceService(o Object) (*objectMeta, *kube.Service, error) {
	var s corev1.Service
	err := o.Decode(&s)
	service := &kube.Service{Addresses: slices.Concat([]string{s.Spec.ClusterIP}, s.Spec.ClusterIPs, s.Spec.ExternalIPs)}
	for _, ingress := range s.Status.LoadBalancer.Ingress {
		service.Addresses = append(service.Addresses, ingress.IP)
	}
	slices.Sort(service.Addresses)
	service.Addresses = slices.DeleteFunc(slices.Compact(service.Addresses), func(a string) bool {
		return a == "" || a == corev1.ClusterIPNone
	})
	service.Selector = kube.NewLabels(s.Spec.Selector)
	return &s.ObjectMeta, service, err
}
