package rig

import (
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Prometheus is a running Prometheus.
type Prometheus struct {
	promv1.API
	URL string
}

// StartPrometheus runs Prometheus with the config's text, and waits until it is
// ready. It keeps its data in dataDir.
func StartPrometheus(t testing.TB, config, dataDir string, flags ...string) *Prometheus {
	t.Helper()
	address := FreeAddress(t)
	Start(t, exec.Command(Tool(t, "prometheus"), append(flags,
		"--config.file="+WriteFile(t, "prometheus.yml", config), "--storage.tsdb.path="+dataDir, "--web.listen-address="+address)...))
	p := &Prometheus{URL: "http://" + address}
	client, err := api.NewClient(api.Config{Address: p.URL, Client: &http.Client{Timeout: maxReplyTime}})
	Must(t, err)
	p.API = promv1.NewAPI(client)
	AwaitURL(t, p.URL+"/-/ready")
	return p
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
