package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestPluginsAndProviders(t *testing.T) {
	t.Parallel()
	k := startWithOnePod(t)
	k.Kubectl(t, "", "create", "serviceaccount", "exporter")
	k.Kubectl(t, "", "create", "clusterrolebinding", "exporter", "--clusterrole=cluster-admin", "--serviceaccount=default:exporter")
	token := strings.TrimSpace(k.Kubectl(t, "", "create", "token", "exporter"))

	t.Run("an oidc token is renewed, and no file is written", func(t *testing.T) {
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"token_endpoint": "http://%s/token", "access_token": "a", "id_token": %q}`, r.Host, token)
		}))
		defer issuer.Close()
		config := rest.AnonymousClientConfig(k.Config)
		config.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
			"idp-issuer-url": issuer.URL, "client-id": "exporter", "refresh-token": "r",
			"id-token": "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1}`)) + ".c2ln",
		}}
		file := rig.WriteKubeconfig(t, config)
		collectFrom(t, "--kubernetes.kubeconfig="+file).Want(t, podsUp+"node_pods 1")
		if text, err := os.ReadFile(file); err != nil || bytes.Contains(text, []byte(token)) {
			t.Errorf("the kubeconfig was rewritten, or: %v", err)
		}
	})

	t.Run("a plugin hangs on renewal", func(t *testing.T) {
		// Its token has always expired. The plugin waits while the file holds something.
		hang := rig.WriteFile(t, "hang", "")
		config := rest.AnonymousClientConfig(k.Config)
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command: rig.WriteScript(t, fmt.Sprintf(`while [ -s '%s' ]; do sleep 1; done
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q, "expirationTimestamp": "2000-01-01T00:00:00Z"}}'`, hang, token)),
		}
		flag := "--kubernetes.kubeconfig=" + rig.WriteKubeconfig(t, config)
		usual, strict := rig.StartExporter(t, flag), rig.StartExporter(t, flag, "--kubernetes.max-staleness=16s")
		strict.Await(t, soon, podsUp+"node_pods 1")

		rig.Must(t, os.WriteFile(hang, []byte("x"), 0o600))
		start := time.Now()
		strict.Await(t, soon, podsDown+withdrawn)
		awaitTimed(t, "plugin hangs", start, usual, 90*time.Second, podsDown)
		if !strings.Contains(usual.Log(), "credential plugin") {
			t.Errorf("the plugin is not named in:\n%s", usual.Log())
		}
		watchdog := time.AfterFunc(soon, func() { _ = usual.Cmd.Process.Kill() })
		defer watchdog.Stop()
		if code := usual.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("exit code %d", code)
		}
		rig.Must(t, os.WriteFile(hang, nil, 0o600))
		strict.Await(t, soon, podsUp+"node_pods 1")
	})
}

func TestNoOutputHoldsAKubernetesSecret(t *testing.T) {
	t.Parallel()
	const token = "s3cr3t-0123456789"
	wantClean := func(output, words string) {
		t.Helper()
		if strings.Contains(output, token) || !strings.Contains(output, words) {
			t.Errorf("want %q and no token in:\n%.3000s", words, output)
		}
	}
	fails := func(words string, args ...string) {
		t.Helper()
		output, _ := exec.Command(rig.Binary(t), args...).CombinedOutput()
		wantClean(string(output), words)
	}
	twice := rig.WriteFile(t, "kubeconfig", "users:\n"+strings.Repeat("- {name: u, user: {token: "+token+"}}\n", 2))
	fails(`duplicate name "u"`, "collect", "--kubernetes.kubeconfig="+twice)
	fails("mon@pve!t=<secret>", "collect", "mon@pve!t="+token)

	nowhere := &rest.Config{Host: "https://" + rig.FreeAddress(t)}
	server := rig.StartProxy(t, nowhere)
	config := server.Config()
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: rig.WriteScript(t, `echo '{"token": "`+token+`"}'`),
	}
	fails("cannot get the credentials", "collect", "--kubernetes.kubeconfig="+rig.WriteKubeconfig(t, config))

	config.ExecProvider, config.BearerToken = nil, token
	flag := "--kubernetes.kubeconfig=" + rig.WriteKubeconfig(t, config)
	server.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"kind": "Status", "message": "bad token %s"}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		return true
	})
	e := rig.StartExporter(t, flag)
	for _, path := range []string{"/", "/api/v1/stack"} {
		body, err := rig.Get(t.Context(), e.URL+path)
		rig.Must(t, err)
		wantClean(body, "bad token")
	}
	wantClean(e.Log(), "bad token <secret>")
	fails("bad token", "report", flag)

	elsewhere := rig.StartProxy(t, nowhere)
	server.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.Config().Host+r.URL.Path, http.StatusTemporaryRedirect)
		return true
	})
	fails("redirects are not followed", "collect", flag)
	if elsewhere.Saw() {
		t.Error("the redirect was followed")
	}
}
