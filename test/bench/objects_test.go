package bench

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// nodeName is that of the VM in pvetest.Large.
func nodeName(i int) string { return fmt.Sprint("vm-", i) }

func podName(i int) string { return fmt.Sprintf("service-%d-7d9c6b5f48-%05d", i/10, i) }

// realNode has what a kubelet reports, with 30 images.
func realNode(i int) *corev1.Node {
	node := rig.Node(nodeName(i), pvetest.UUID(1000+i))
	if i < 3 {
		node.Labels["node-role.kubernetes.io/control-plane"] = ""
	}
	node.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}
	node.Spec.PodCIDR = fmt.Sprintf("10.%d.%d.0/24", 128+i/256, i%256)
	s := &node.Status
	s.Capacity = rig.Resources("cpu=32 memory=131900812Ki pods=110 ephemeral-storage=203056560Ki hugepages-1Gi=0 hugepages-2Mi=0")
	s.Allocatable = rig.Resources("cpu=31850m memory=130749836Ki pods=110 ephemeral-storage=187136925387 hugepages-1Gi=0 hugepages-2Mi=0")
	s.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.0.%d.%d", i/256, i%256)}, {Type: corev1.NodeHostName, Address: node.Name}}
	s.NodeInfo.KubeletVersion, s.NodeInfo.KernelVersion = "v1.34.3", "6.12.57+deb13-amd64"
	s.NodeInfo.OSImage, s.NodeInfo.ContainerRuntimeVersion = "Debian GNU/Linux 13 (trixie)", "containerd://2.1.4"
	for _, condition := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		s.Conditions = append(s.Conditions, corev1.NodeCondition{Type: condition, Status: corev1.ConditionFalse, Reason: "KubeletHasEnough", Message: "kubelet has enough available"})
	}
	for n := range 30 {
		s.Images = append(s.Images, corev1.ContainerImage{SizeBytes: 81_234_567, Names: []string{
			fmt.Sprintf("example.invalid/team/service-%d@sha256:%064x", n, n), fmt.Sprintf("example.invalid/team/service-%d:v1.2.3", n),
		}})
	}
	return node
}

func realNodes(n int) []*corev1.Node {
	nodes := make([]*corev1.Node, n)
	for i := range nodes {
		nodes[i] = realNode(i)
	}
	return nodes
}

// plainPod is one of a Deployment's ten replicas, with only what the exporter reads. One in 997 is not ready.
func plainPod(i, nodes int) *corev1.Pod {
	pod := rig.Pod(podName(i), nodeName(i%nodes), fmt.Sprintf("cpu=%dm memory=%dMi", 50+i/10%20*25, 128+i/10%16*64))
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	pod.Labels = map[string]string{"pod-template-hash": "7d9c6b5f48"}
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: "ReplicaSet", Name: fmt.Sprintf("service-%d-7d9c6b5f48", i/10), UID: types.UID(pvetest.UUID(i / 10)), Controller: new(true),
	}}
	pod.Spec.Containers[0].Resources.Limits = rig.Resources("cpu=2 memory=2Gi")
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	if i%997 == 996 {
		pod.Status.Conditions[0].Status = corev1.ConditionFalse
	}
	return pod
}

// realPod adds a sidecar container, and the bulk of a real pod.
func realPod(i, nodes int) *corev1.Pod {
	pod := plainPod(i, nodes)
	pod.Labels["app.kubernetes.io/name"], pod.Labels["app.kubernetes.io/version"] = fmt.Sprint("service-", i/10), "1.2.3"
	pod.Annotations = map[string]string{"checksum/config": fmt.Sprintf("%064x", i/10), "prometheus.io/scrape": "true"}
	pod.Spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}}}}}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
		Name: "proxy", Resources: corev1.ResourceRequirements{Requests: rig.Resources("cpu=10m memory=32Mi"), Limits: rig.Resources("cpu=200m memory=128Mi")},
	})
	since := metav1.NewTime(time.Unix(1_790_000_000, 0))
	for n := range pod.Spec.Containers {
		c := &pod.Spec.Containers[n]
		c.Image = fmt.Sprintf("example.invalid/team/%s:v1.2.3", c.Name)
		c.Ports = []corev1.ContainerPort{{Name: c.Name, ContainerPort: int32(8080 + n)}}
		c.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/service", ReadOnly: true}}
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromString(c.Name)}}}
		for e := range 9 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SERVICE_SETTING_", e), Value: fmt.Sprintf("https://backend-%d.default.svc:8443", e)})
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ImageID: fmt.Sprintf("%s@sha256:%064x", c.Image, n), ContainerID: fmt.Sprintf("containerd://%064x", 2*i+n),
			Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: since}},
			AllocatedResources: c.Resources.Requests, Resources: &c.Resources,
		})
	}
	pod.Status.Conditions[0].LastTransitionTime = since
	others := []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodScheduled}
	for _, condition := range others {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: since})
	}
	pod.Status.PodIP, pod.Status.StartTime = fmt.Sprintf("10.128.%d.%d", i/256%256, i%256), &since
	return pod
}

// admittedPod adds what an API server does: defaults, and a token volume whose name is the pod's alone.
func admittedPod(i, nodes int) *corev1.Pod {
	pod := realPod(i, nodes)
	pod.UID, pod.ResourceVersion, pod.CreationTimestamp = types.UID(pvetest.UUID(1<<20+i)), fmt.Sprint(1_000_000+i), *pod.Status.StartTime
	pod.GenerateName = pod.OwnerReferences[0].Name + "-"
	pod.Status.HostIP, pod.Status.QOSClass = fmt.Sprintf("10.0.%d.%d", i%nodes/256, i%nodes%256), corev1.PodQOSBurstable
	pod.Status.HostIPs, pod.Status.PodIPs = []corev1.HostIP{{IP: pod.Status.HostIP}}, []corev1.PodIP{{IP: pod.Status.PodIP}}

	spec := &pod.Spec
	spec.DNSPolicy, spec.RestartPolicy, spec.SchedulerName = corev1.DNSClusterFirst, corev1.RestartPolicyAlways, corev1.DefaultSchedulerName
	spec.ServiceAccountName, spec.Priority, spec.PreemptionPolicy = "default", new(int32(0)), new(corev1.PreemptLowerPriority)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
		})
	}
	token := corev1.VolumeMount{Name: fmt.Sprintf("kube-api-access-%05x", i), MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}
	namespace := &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}
	rootCA := corev1.LocalObjectReference{Name: "kube-root-ca.crt"}
	projected := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: rootCA, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "namespace", FieldRef: namespace}}}},
	}}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: token.Name, VolumeSource: corev1.VolumeSource{Projected: projected}})
	for n := range spec.Containers {
		c, status := &spec.Containers[n], &pod.Status.ContainerStatuses[n]
		c.ImagePullPolicy, c.TerminationMessagePolicy = corev1.PullIfNotPresent, corev1.TerminationMessageReadFile
		c.TerminationMessagePath, c.VolumeMounts = corev1.TerminationMessagePathDefault, append(c.VolumeMounts, token)
		for _, mount := range c.VolumeMounts {
			status.VolumeMounts = append(status.VolumeMounts, corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath})
		}
	}
	return pod
}
