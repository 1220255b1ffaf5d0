package proxmox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func readCluster(t *testing.T, c *config.Config) *proxmox.Snapshot {
	t.Helper()
	e := stacktest.Start(t, c)
	return e.Sources.Snapshot(t.Context(), e.Collectors.Needs()).Proxmox[0]
}

// The real API's replies give what the files behind them give.
func TestRealRulesMappingsAndHardware(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guests = append(cluster.Guests, pvetest.Guest{VMID: 308, Host: "pve1"})
	files := cluster.Files()
	for _, name := range []string{"datacenter.cfg", "storage.cfg", "ha/rules.cfg", "mapping/pci.cfg", "mapping/usb.cfg", "mapping/directory.cfg"} {
		files[name] = &fstest.MapFile{Data: readReply(t, "maintenance", name)}
	}
	fromFiles := readCluster(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: files}}}).Cluster

	replies := map[string]json.RawMessage{}
	for _, state := range []string{"host", "maintenance"} {
		if err := json.Unmarshal(readReply(t, state, "api.json"), &replies); err != nil {
			t.Fatal(err)
		}
	}
	server := pvetest.NewServer(t, cluster)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			body, captured := replies[strings.TrimPrefix(r.URL.RequestURI(), "/api2/json")]
			if captured {
				_, _ = w.Write(body)
			}
			return captured
		}
	})
	api := readCluster(t, stacktest.API(server, "pve1")).Cluster

	if diff := cmp.Diff(fromFiles.HARules, api.HARules) + cmp.Diff(fromFiles.Mappings, api.Mappings) + cmp.Diff(fromFiles.StorageConfigs, api.StorageConfigs); diff != "" {
		t.Errorf("-files +API:\n%s", diff)
	}
	host := api.Host("pve1")
	got := fmt.Sprintln(len(api.HARules.Rules), api.HARules.Rules[0], api.HARules.ShutdownPolicy, api.Mappings[proxmox.MappingID{Kind: proxmox.PCI, Name: "vgpu"}],
		api.StorageConfigs["old"].Disabled, host.Bridges, host.CPU.Vendor, slices.Contains(host.CPU.Flags, "avx2"), api.Guest(308).Inactive.InSnapshots[1].ID())
	if want := "5 {cache-hosts 0 [vm:106] map[pve1:2 pve3:1] true false} migrate {[pve1 pve2] true} true [vmbr0 vmbr1] AuthenticAMD true local:iso/debian.iso\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestSnapshotConfigsAreReadAFewAtATime(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guest(101).Snapshots = []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	server := pvetest.NewServer(t, cluster)
	e := stacktest.Start(t, stacktest.API(server, "pve1"))
	complete := func() bool {
		return e.Sources.Snapshot(t.Context(), e.Collectors.Needs()).Proxmox[0].Cluster.Guest(101).Inactive.Complete
	}
	if complete() {
		t.Error("one lookup read all ten")
	}
	server.Update(func(s *pvetest.State) { s.Guest(101).Name = "renamed" }) // makes its lookups due
	for deadline := time.Now().Add(time.Minute); !complete(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the rest was never read")
		}
	}
}

// Before PVE 8 there are no mappings, and before PVE 9 no rules.
func TestOlderVersionsLackOnlyTheirOwnPart(t *testing.T) {
	cluster := pvetest.Small()
	cluster.Guest(200).HAConfig = map[string]string{"group": "near"}
	cluster.HA.Rules = []pvetest.HARule{{Kind: "group", ID: "near", Settings: map[string]string{"nodes": "pve1:2,pve2", "restricted": "1"}}}
	server := pvetest.NewServer(t, cluster)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			lacks := strings.Contains(r.URL.Path, "/mapping/") || strings.HasSuffix(r.URL.Path, "/ha/rules")
			if lacks {
				pvetest.Refuse(w, http.StatusNotImplemented, "Method not implemented")
			}
			return lacks
		}
	})
	snapshot := readCluster(t, stacktest.API(server, "pve1"))
	want := &proxmox.HARules{Groups: map[string]proxmox.HAGroup{"near": {Hosts: map[string]int{"pve1": 2, "pve2": 0}, Restricted: true}}}
	if diff := cmp.Diff(want, snapshot.Cluster.HARules); diff != "" || snapshot.Parts.Down(proxmox.PartMappings, proxmox.PartHARules) {
		t.Errorf("%s%+v", diff, snapshot.Parts)
	}
}
