package outage_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// withNAS has VM 101 on pve1 run from the storage nas, whose server is at an address.
func withNAS(address string) *pvetest.Cluster {
	c := pvetest.Small()
	nas := slices.IndexFunc(c.Storages, func(s pvetest.Storage) bool { return s.Name == "nas" })
	c.Storages[nas].Config = map[string]string{"server": address}
	c.Guest(101).Config = map[string]string{"scsi0": "nas:101/vm-101-disk-0.qcow2,size=8G"}
	return c
}

func readOverAPI(t *testing.T, c *pvetest.Cluster) *stack.Snapshot {
	t.Helper()
	e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve1"))
	return e.Sources.Snapshot(t.Context(), e.Collectors.Needs())
}

func TestAddressesThatOnlyTheAPIShows(t *testing.T) {
	onVLAN, byAgent := withNAS("[fd00:77:20::12]"), withNAS(nasAddress)
	onVLAN.Health.HostAddresses = map[string][]string{"pve2": {"10.77.20.12", "fd00:77:20:0::12"}}
	byAgent.Guest(102).Config = map[string]string{"agent": "1"}
	byAgent.Health.Agents = map[int][]pvetest.Filesystem{102: nil}
	byAgent.Health.AgentAddresses = map[int][]string{102: {"fe80::1", nasAddress}}
	for server, c := range map[string]*pvetest.Cluster{"the host pve2": onVLAN, "VM 102 (cp2)": byAgent} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			snapshot := readOverAPI(t, c)
			losses := outage.New(snapshot).EachHost(outage.Terms{}, nil)
			if text := inWords(snapshot, losses[1]); !strings.Contains(text, "storage nas, which "+server+" serves, and with it VM 101") {
				t.Errorf("got:\n%s", text)
			}
			if text := inWords(snapshot, losses[2]); strings.Contains(text, "storage nas") {
				t.Errorf("pve3 is in doubt too:\n%s", text)
			}
		})
	}
}

func TestServersStartBeforeTheirUsers(t *testing.T) {
	c := withNAS(nasAddress)
	c.Storages = append(c.Storages,
		pvetest.Storage{Name: "san", Kind: "iscsi", Config: map[string]string{"portal": "192.0.2.251:3260"}},
		pvetest.Storage{Name: "lvm", Kind: "lvm", Shared: true, Content: "images", Config: map[string]string{"base": "san:0.0.0.scsi-1"}})
	c.Guest(102).Tags, c.Guest(102).Config = nasAddress, map[string]string{"scsi0": "lvm:vm-102-disk-0,size=8G"}
	c.Guest(103).Tags = "192.0.2.251"
	snapshot := readOverAPI(t, c)
	tiers := outage.New(snapshot).Storage().Tiers()
	for vmid, want := range map[int]int{101: 0, 102: 1, 103: 2} {
		if got := tiers[snapshot.Proxmox[0].Cluster.Guest(vmid)]; got != want {
			t.Errorf("VM %d has the tier %d, want %d", vmid, got, want)
		}
	}
	if text := inWords(snapshot, outage.New(snapshot).EachHost(outage.Terms{}, nil)[2]); !strings.Contains(text, "and with it VM 101") {
		t.Errorf("the chain does not reach VM 101:\n%s", text)
	}
}

func TestStackIsNotWholeWithoutACephDaemon(t *testing.T) {
	for lacks, change := range map[string]func(*pvetest.Ceph){
		"":                  func(*pvetest.Ceph) {},
		"a manager":         func(c *pvetest.Ceph) { c.NoManager = true },
		"a monitor":         func(c *pvetest.Ceph) { c.Checks = map[string]string{"MON_DOWN": "HEALTH_WARN"} },
		"a metadata server": func(c *pvetest.Ceph) { c.Checks = map[string]string{"MDS_ALL_DOWN": "HEALTH_ERR"} },
	} {
		t.Run(lacks, func(t *testing.T) {
			t.Parallel()
			c := pvetest.Small()
			c.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
			change(c.Health.Ceph)
			got := ""
			for _, f := range check.Missing(outage.New(readOverAPI(t, c)), check.Options{Enabled: collector.OnByDefault}) {
				if f.Check == "ceph_daemon_down" {
					got += f.Message.String()
				}
			}
			if (got == "") != (lacks == "") || !strings.Contains(got, lacks) {
				t.Errorf("got %q", got)
			}
		})
	}
}
