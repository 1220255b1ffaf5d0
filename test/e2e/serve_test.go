package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func post(t *testing.T, url string) int {
	t.Helper()
	resp, err := http.Post(url, "", nil)
	rig.Must(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func apiSource(name string, server *pvetest.Server) string {
	return fmt.Sprintf("{name: %s, urls: %q, token_file: %s, ca_file: %s}", name, server.URL("pve1"), server.TokenFile, server.CAFile)
}

func TestTLSAndAuthCoverEveryRoute(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	rig.Must(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte("open"), bcrypt.MinCost)
	rig.Must(t, err)
	webConfig := fmt.Sprintf("{tls_server_config: {cert: %q, key: %q}, basic_auth_users: {prometheus: %q}}",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), hash)
	address := rig.FreeAddress(t)
	rig.Start(t, exec.Command(rig.Binary(t), "--demo", "--web.listen-address="+address, "--web.config.file="+rig.WriteFile(t, "web.yml", webConfig)))

	for _, path := range []string{"/-/ready", "/metrics", "/pve", "/", "/api/v1/stack", "/api/v1/clusters/kubernetes/nodes/cp1"} {
		for user, want := range map[string]int{"": 401, "prometheus:wrong@": 401, "prometheus:open@": 200} {
			rig.Eventually(t, soon, func() error {
				resp, err := donor.Client().Get("https://" + user + address + path)
				if err != nil {
					return err
				}
				defer resp.Body.Close()
				if resp.StatusCode != want {
					return fmt.Errorf("%s as %q: %s", path, user, resp.Status)
				}
				return nil
			})
		}
	}
}

func TestReload(t *testing.T) {
	t.Parallel()
	k := rig.StartKubernetes(t)
	k.AddNodes(t, rig.Node("cp1", ""))
	server := pvetest.NewServer(t, pvetest.Small())
	config := func(name string) []byte {
		return fmt.Appendf(nil, "{proxmox: [%s], kubernetes: [{kubeconfig: %s}]}", apiSource(name, server), k.Kubeconfig)
	}
	file := rig.WriteFile(t, "config.yml", string(config("old")))
	e := rig.StartExporter(t, "--config.file="+file, "--web.enable-lifecycle")
	k.Kubectl(t, nodeEvent("cp1", 2), "apply", "-f", "-")
	const kept = "node_events_total{reason=\"Rebooted\"} 2\n"
	e.Await(t, soon, kept)

	rig.Must(t, os.WriteFile(file, []byte("proxmox: [{dri: a}]"), 0o600))
	if status := post(t, e.URL+"/-/reload"); status != http.StatusInternalServerError {
		t.Errorf("a bad file gave %d", status)
	}
	e.Scrape(t).Want(t, kept+"config_last_reload_successful 0\n cluster_quorate{pve_cluster=\"old\"} 1")

	rig.Must(t, os.WriteFile(file, config("new"), 0o600))
	rig.Must(t, e.Cmd.Process.Signal(syscall.SIGHUP))
	e.Await(t, soon, kept+"config_last_reload_successful 1\n cluster_quorate{pve_cluster=\"new\"} 1\n *{pve_cluster=\"old\"} absent")
}

func TestCrowdReloadsAndShutdownUnderTheRaceDetector(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	server, dir := pvetest.NewServer(t, pvetest.Small()), pvetest.Large(4, 300).Write(t, t.TempDir())
	file := rig.WriteFile(t, "config.yml", "")
	configure := func(round int) {
		rig.Must(t, os.WriteFile(file, fmt.Appendf(nil, "{proxmox: [%s, {name: files, dir: %s, max_sample_age: 0}], kubernetes: [{kubeconfig: %s, max_staleness: %dm}]}",
			apiSource(fmt.Sprint("api-", round/2), server), dir, k.Kubeconfig, 2+round/3), 0o600))
	}
	configure(0)
	e := rig.LaunchExporter(t, exec.Command(rig.RaceBinary(t), "--config.file="+file, "--web.enable-lifecycle"))

	// These ask, and never read.
	for range 3 {
		conn, err := net.Dial("tcp", e.Address)
		rig.Must(t, err)
		defer conn.Close()
		fmt.Fprint(conn, "GET /metrics HTTP/1.1\r\nHost: exporter\r\n\r\n")
	}
	var crowd sync.WaitGroup
	var served atomic.Int64
	for i := range 50 {
		crowd.Go(func() {
			for _, path := range []string{"/metrics", "/pve?target=files", "/metrics", "/"}[i%2:] {
				body, err := rig.Get(t.Context(), e.URL+path)
				switch {
				case err != nil && !strings.Contains(body, "--web.max-requests"):
					t.Errorf("%s: %v", path, err)
				case err == nil && path == "/metrics":
					served.Add(1)
					if n := strings.Count(body, `_guest_running{pve_cluster="files"`); n != 300 {
						t.Errorf("a scrape has %d guests", n)
					}
				}
			}
		})
	}
	for round := range 10 {
		configure(round)
		k.AddPods(t, rig.Pod(fmt.Sprint("pod-", round), "cp1", "cpu=1"))
		if status := post(t, e.URL+"/-/reload"); status != http.StatusOK {
			t.Errorf("reload gave %d", status)
		}
	}
	crowd.Wait()
	if served.Load() < 20 {
		t.Errorf("only %d scrapes were served", served.Load())
	}
	e.Await(t, soon, "node_pods 11\n cluster_guest_configs_pending{pve_cluster=\"api-4\"} 0")

	// The signal comes while a scrape waits for Proxmox.
	var once sync.Once
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/cluster/resources") {
				once.Do(func() { _ = e.Cmd.Process.Signal(syscall.SIGTERM) })
				time.Sleep(time.Second)
			}
			return false
		}
	})
	e.Scrape(t).Want(t, "node_pods 11\n cluster_quorate{pve_cluster=\"api-4\"} 1")
	if code := e.Stop(0); code != 0 {
		t.Errorf("exit code %d", code)
	}
}
