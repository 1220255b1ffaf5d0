package proxmox_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func readReply(t *testing.T, state, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(seriestest.Samples(t, "proxmox/replies"), state, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// replay answers with the replies of real daemons where there are some, and else as the cluster does.
func replay(t *testing.T, state string, cluster *pvetest.Cluster) seriestest.Scrape {
	t.Helper()
	var replies map[string]json.RawMessage
	if err := json.Unmarshal(readReply(t, state, "api.json"), &replies); err != nil {
		t.Fatal(err)
	}
	server := pvetest.NewServer(t, cluster)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			body, captured := replies[strings.TrimPrefix(r.URL.Path, "/api2/json")]
			if captured {
				_, _ = w.Write(body)
			}
			return captured
		}
	})
	return stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t)
}

func TestRealCorosyncFaults(t *testing.T) {
	for state, want := range map[string][4]string{ // quorate, and the states of pve1 to pve3
		"cluster-healthy":                        {"1", "online", "online", "online"},
		"cluster-pmxcfs-without-corosync":        {"0", "online", "unknown", "unknown"},
		"cluster-corosync-killed":                {"0", "online", "unknown", "unknown"},
		"cluster-corosync-killed-seen-from-peer": {"1", "offline", "online", "online"},
		"cluster-quorum-lost":                    {"0", "unknown", "online", "unknown"},
	} {
		t.Run(state, func(t *testing.T) {
			expected := `cluster_quorate{pve_cluster="games"} ` + want[0]
			for i, hostState := range want[1:] {
				expected += "\n" + `host_state{pve_host="` + hostName(i) + `",state="` + hostState + `"} 1`
			}
			cluster := pvetest.Small()
			cluster.Name = "games"
			files := cluster.Files()
			files[".members"] = &fstest.MapFile{Data: readReply(t, state, "members.json")}
			files["corosync.conf"] = &fstest.MapFile{Data: readReply(t, state, "corosync.conf")}
			stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files}}}).Scrape(t).Want(t, expected)
			replay(t, state, cluster).Want(t, expected)
		})
	}
}

func TestRealDisabledCronJobIsNoCover(t *testing.T) {
	var replies map[string]struct{ Data json.RawMessage }
	var jobs []json.RawMessage
	if err := json.Unmarshal(readReply(t, "backups", "api.json"), &replies); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(replies["/cluster/backup"].Data, &jobs); err != nil {
		t.Fatal(err)
	}
	// The first two are from vzdump.cron: one for 201, and a disabled one for 101 and 102.
	server := pvetest.NewServer(t, pvetest.Small())
	server.Update(func(s *pvetest.State) {
		s.Storages[1].Name = "backups"
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			return strings.HasSuffix(r.URL.Path, "/cluster/backup") && json.NewEncoder(w).Encode(map[string][]json.RawMessage{"data": jobs[:2]}) == nil
		}
	})
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, `
		guest_backup_scheduled{vmid="201"} 1
		guest_backup_scheduled{vmid="101"} 0`)
}
