package packages

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

// runPod starts a pod that serves plain HTTP, and waits for its probes.
func runPod(t *testing.T, k *rig.Kubernetes, pod corev1.PodSpec) *rig.Exporter {
	t.Helper()
	e := rig.LaunchExporter(t, podCommand(t, k, pod))
	awaitProbes(t, http.DefaultClient, e.Address, pod)
	return e
}

func awaitProbes(t *testing.T, client *http.Client, address string, pod corev1.PodSpec) {
	t.Helper()
	for _, probe := range []*corev1.Probe{pod.Containers[0].LivenessProbe, pod.Containers[0].ReadinessProbe} {
		awaitBody(t, client, strings.ToLower(string(probe.HTTPGet.Scheme))+"://"+address+probe.HTTPGet.Path)
	}
}

// awaitBody returns the first reply whose status is 200.
func awaitBody(t *testing.T, client *http.Client, url string) (body []byte) {
	t.Helper()
	rig.Eventually(t, 2*soon, func() error {
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		body, err = io.ReadAll(resp.Body)
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s: %s", url, resp.Status, body)
		}
		return err
	})
	return body
}

// podCommand does a kubelet's job. The exporter runs as the pod's user with the pod's
// arguments, and sees only the pod's volume and its ServiceAccount's token.
func podCommand(t *testing.T, k *rig.Kubernetes, pod corev1.PodSpec) *exec.Cmd {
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
	return cmd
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
