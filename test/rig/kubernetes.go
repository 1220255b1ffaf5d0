package rig

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Kubernetes is a real API server with its etcd, and no controllers.
type Kubernetes struct {
	*kubernetes.Clientset
	Config     *rest.Config // an administrator's
	Kubeconfig string       // the same, as a file
	EtcdURL    string

	pid  int      // of the API server
	args []string // its command line, once it has been killed

	etcdPID int
	dataDir string
}

// StartKubernetes starts an empty cluster that ends with the test. The flags are the API server's, as name=value.
func StartKubernetes(t testing.TB, flags ...string) *Kubernetes {
	t.Helper()
	return StartKubernetesIn(t, t.TempDir(), flags...)
}

// StartKubernetesIn keeps etcd's data in dataDir, which may hold that of an earlier run.
func StartKubernetesIn(t testing.TB, dataDir string, flags ...string) *Kubernetes {
	t.Helper()
	serverPath, serverPID := withPID(t, "kube-apiserver")
	etcdPath, etcdPID := withPID(t, "etcd")

	log.SetLogger(logr.Discard()) // or envtest prints a stack trace to ask for one
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 5 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: etcdPath, DataDir: dataDir, URL: &url.URL{Scheme: "http", Host: FreeAddress(t)}}
	env.ControlPlane.Etcd.Configure().Set("quota-backend-bytes", strconv.Itoa(8<<30))
	env.ControlPlane.KubectlPath = Tool(t, "kubectl")
	server := env.ControlPlane.GetAPIServer()
	server.Path = serverPath
	server.Address, server.Port, _ = strings.Cut(FreeAddress(t), ":")
	server.Configure().Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition").Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		server.Configure().Set(name, value)
	}
	config, err := env.Start()
	Must(t, err)

	config.QPS, config.Timeout = -1, MaxRunTime
	k := &Kubernetes{Config: config, Clientset: kubernetes.NewForConfigOrDie(config), EtcdURL: env.ControlPlane.Etcd.URL.String()}
	k.Kubeconfig = WriteKubeconfig(t, config)
	k.pid, k.etcdPID, k.dataDir = serverPID(), etcdPID(), dataDir
	t.Cleanup(func() {
		if k.args == nil {
			k.Kill(t) // a graceful stop waits for every watch
		}
		_ = syscall.Kill(k.etcdPID, syscall.SIGCONT) // a test may have frozen it, or killed it
		_ = env.Stop()                               // the API server is gone already
	})
	return k
}

// withPID wraps a tool, since envtest does not tell the process ID that a test needs to signal it.
func withPID(t testing.TB, tool string) (path string, pid func() int) {
	t.Helper()
	pidFile := filepath.Join(t.TempDir(), "pid")
	return WriteScript(t, fmt.Sprintf(`echo $$ >'%s'; exec '%s' "$@"`, pidFile, Tool(t, tool))), func() int {
		text, err := os.ReadFile(pidFile)
		Must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		Must(t, err)
		return pid
	}
}

// WriteKubeconfig saves the server and credentials of config, and returns the file's path.
func WriteKubeconfig(t testing.TB, config *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken, TokenFile: config.BearerTokenFile,
			Exec: config.ExecProvider, AuthProvider: config.AuthProvider,
		}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

// Flag returns the exporter's flag for this cluster, as an administrator.
func (k *Kubernetes) Flag() string { return "--kubernetes.kubeconfig=" + k.Kubeconfig }

// Kubectl runs kubectl with the input, and returns what it printed.
func (k *Kubernetes) Kubectl(t testing.TB, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command(Tool(t, "kubectl"), append([]string{"--kubeconfig=" + k.Kubeconfig, "--cache-dir=" + t.TempDir()}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return Output(t, cmd)
}

// Signal sends a signal to the API server.
func (k *Kubernetes) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	Must(t, syscall.Kill(k.pid, signal))
}

// SignalEtcd sends a signal to etcd.
func (k *Kubernetes) SignalEtcd(t testing.TB, signal syscall.Signal) {
	t.Helper()
	Must(t, syscall.Kill(k.etcdPID, signal))
}

// Backup copies etcd's data, as the snapshot of a disk would, for StartKubernetesIn.
func (k *Kubernetes) Backup(t testing.TB) string {
	t.Helper()
	k.SignalEtcd(t, syscall.SIGSTOP)
	defer k.SignalEtcd(t, syscall.SIGCONT)
	dir := t.TempDir()
	Must(t, os.CopyFS(dir, os.DirFS(k.dataDir)))
	return dir
}

// Kill ends the API server at once, and leaves etcd running.
func (k *Kubernetes) Kill(t testing.TB) {
	t.Helper()
	k.args = strings.Fields(Output(t, exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(k.pid))))
	k.Signal(t, syscall.SIGKILL)
	// The process holds its port until the kernel has taken it apart, and Restart needs that port.
	Eventually(t, time.Minute, func() error {
		if listens(strings.Trim(strings.TrimPrefix(k.Config.Host, "https://"), "/")) {
			return errors.New("the API server still listens")
		}
		return nil
	})
}

// Restart starts a killed API server again, and waits until it is ready.
func (k *Kubernetes) Restart(t testing.TB) {
	t.Helper()
	k.pid = Start(t, exec.Command(k.args[0], k.args[1:]...)).Cmd.Process.Pid
	Eventually(t, 2*time.Minute, func() error { return k.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() })
}
