package rig

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// StartScheduler starts the real scheduler, with its default plugins and no rate limit to speak of.
func (k *Kubernetes) StartScheduler(t testing.TB) *Process {
	t.Helper()
	config := WriteFile(t, "scheduler.yml", fmt.Sprintf(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 5000, burst: 5000}
leaderElection: {leaderElect: false}
podMaxBackoffSeconds: 1
`, k.Kubeconfig))
	return Start(t, exec.Command(Tool(t, "kube-scheduler"), "--config="+config, "--secure-port=0"))
}

// StartControllerManager starts the real controllers that replace pods, keep
// budgets, bind volumes and taint nodes. They wait for no heartbeat, so a busy
// machine kills no node: Kubelet.Kill does. They treat every zone alike, however
// much of it is dead.
func (k *Kubernetes) StartControllerManager(t testing.TB) *Process {
	t.Helper()
	controllers := []string{
		"deployment", "replicaset", "statefulset", "daemonset", "job", "disruption",
		"persistentvolume-binder", "nodelifecycle", "taint-eviction-controller",
	}
	return Start(t, exec.Command(Tool(t, "kube-controller-manager"),
		"--kubeconfig="+k.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=5000", "--kube-api-burst=5000",
		"--controllers="+strings.Join(controllers, ","),
		"--node-monitor-period=1s", "--node-monitor-grace-period=24h",
		"--node-eviction-rate=5000", "--secondary-node-eviction-rate=5000", "--large-cluster-size-threshold=0",
	))
}
