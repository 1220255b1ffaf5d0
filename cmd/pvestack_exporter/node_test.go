package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

func TestReportOfANode(t *testing.T) {
	for args, want := range map[string]struct {
		code int
		text string
	}{
		"--node=worker2":                   {0, "this node"},
		"--node=kubernetes/gpu1":           {0, "normal for bare metal"},
		"--node=worker2 --output=json":     {0, `"disk_bytes_per_second": null`},
		"--node=worker2 --fail-on=warning": {1, "at or above warning"},
		"--node=worker9":                   {2, `none is named "worker9" in kubernetes`},
		"--node=":                          {2, "--node must name a node"},
		"--node=worker2 --host=pve-a":      {2, "not both"},
		"--rates":                          {2, "--rates needs --node"},
	} {
		got := execute(t, append([]string{"report", "--demo"}, strings.Fields(args)...)...)
		if got.code != want.code || !strings.Contains(got.stdout+got.stderr, want.text) {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestReportOfANodeWaitsForRates(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Time = time.Now().Unix() - 10
	api := pvetest.NewServer(t, cluster)
	// The second sample comes a while after the first read. Its disk counters are 3 and 4 times Traffic.
	sampleLater := sync.OnceFunc(func() {
		time.AfterFunc(1500*time.Millisecond, func() {
			api.Update(func(s *pvetest.State) { s.Time, s.Guest(200).Traffic = s.Time+10, s.Guest(200).Traffic+10<<20 })
		})
	})
	api.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, _ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/cluster/resources") {
				sampleLater()
			}
			return false
		}
	})
	dump := filepath.Join(t.TempDir(), "node.json")
	if err := os.WriteFile(dump, []byte(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker1"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	got := execute(t, append([]string{"report", "--node=worker1", "--rates", "--kubernetes.dump=" + dump}, api.Flags("pve1")...)...)
	if text := strings.Join(strings.Fields(got.stdout), " "); got.code != 0 || !strings.Contains(text, "BY DISK IN USE SHARE VM 200 db 7 MiB/s") {
		t.Errorf("got %+v", got)
	}
}
