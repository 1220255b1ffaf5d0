package rig

import (
	"net/http"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Prometheus is a running Prometheus.
type Prometheus struct {
	promv1.API
	URL     string
	process *Process
}

// StartPrometheus runs Prometheus with the config's text, and waits until it is
// ready. It keeps its data in dataDir.
func StartPrometheus(t testing.TB, config, dataDir string, flags ...string) *Prometheus {
	t.Helper()
	address := FreeAddress(t)
	process := Start(t, exec.Command(Tool(t, "prometheus"), append(flags,
		"--config.file="+WriteFile(t, "prometheus.yml", config), "--storage.tsdb.path="+dataDir, "--web.listen-address="+address)...))
	p := &Prometheus{URL: "http://" + address, process: process}
	client, err := api.NewClient(api.Config{Address: p.URL, Client: &http.Client{Timeout: maxReplyTime}})
	Must(t, err)
	p.API = promv1.NewAPI(client)
	AwaitURL(t, p.URL+"/-/ready")
	return p
}

// Restart stops Prometheus, calls meanwhile, and starts it again on the same data.
// Its alerts then start anew, and it has forgotten those that had ended.
func (p *Prometheus) Restart(t testing.TB, meanwhile func()) {
	t.Helper()
	if code := p.process.Stop(syscall.SIGTERM); code != 0 {
		t.Fatalf("Prometheus ended with code %d", code)
	}
	meanwhile()
	p.process = Start(t, exec.Command(p.process.Cmd.Path, p.process.Cmd.Args[1:]...))
	AwaitURL(t, p.URL+"/-/ready")
}

// Vector returns the present result of a query.
func (p *Prometheus) Vector(t testing.TB, query string) model.Vector {
	t.Helper()
	result, _, _, err := p.Query(t.Context(), query, time.Now())
	vector, ok := result.(model.Vector)
	if err != nil || !ok {
		t.Fatalf("%s: got %v, %v", query, result, err)
	}
	return vector
}
