package packages

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// runPod does a kubelet's job. The exporter runs as the pod's user with the pod's
// arguments, and sees only the pod's volume and its ServiceAccount's token.
func runPod(t *testing.T, k *rig.Kubernetes, pod corev1.PodSpec) *rig.Exporter {
	t.Helper()
	root, container := t.TempDir(), pod.Containers[0]
	writeFile(t, filepath.Join(root, "pvestack_exporter"), readFile(t, rig.Binary(t)))
	if *pod.AutomountServiceAccountToken {
		account := filepath.Join(root, "var/run/secrets/kubernetes.io/serviceaccount")
		writeFile(t, filepath.Join(account, "token"), strings.TrimSpace(k.Kubectl(t, "", "create", "token", "--namespace="+namespace, pod.ServiceAccountName)))
		writeFile(t, filepath.Join(account, "ca.crt"), string(k.Config.CAData))
	}
	for i, mount := range container.VolumeMounts {
		project(t, k, pod.Volumes[i].Projected, *pod.SecurityContext.FSGroup, filepath.Join(root, mount.MountPath))
	}

	server, err := url.Parse(k.Config.Host)
	rig.Must(t, err)
	cmd := confined(t, root, uint32(*pod.SecurityContext.RunAsUser), []uint32{uint32(*pod.SecurityContext.FSGroup)}, "pvestack_exporter", container.Args...)
	cmd.Env = []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	e := rig.LaunchExporter(t, cmd)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		rig.AwaitURL(t, e.URL+probe.HTTPGet.Path)
	}
	return e
}

// project writes a volume's files into dir.
func project(t *testing.T, k *rig.Kubernetes, volume *corev1.ProjectedVolumeSource, group int64, dir string) {
	t.Helper()
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		writeFile(t, path, content)
		rig.Must(t, os.Chmod(path, os.FileMode(*volume.DefaultMode)))
		if os.Geteuid() == 0 {
			rig.Must(t, os.Chown(path, 0, int(group)))
		}
	}
	for _, source := range volume.Sources {
		if source.Secret != nil {
			secret, err := k.CoreV1().Secrets(namespace).Get(t.Context(), source.Secret.Name, metav1.GetOptions{})
			rig.Must(t, err)
			for _, item := range source.Secret.Items {
				write(item.Path, string(secret.Data[item.Key]))
			}
			continue
		}
		configMap, err := k.CoreV1().ConfigMaps(namespace).Get(t.Context(), source.ConfigMap.Name, metav1.GetOptions{})
		rig.Must(t, err)
		for name, content := range configMap.Data {
			write(name, content)
		}
	}
}
