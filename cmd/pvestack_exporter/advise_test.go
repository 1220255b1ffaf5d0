package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

func TestAdviseOnTheDemo(t *testing.T) {
	got := execute(t, "advise", "--demo")
	if got.code != 1 {
		t.Errorf("got exit status %d: %s", got.code, got.stderr)
	}
	seriestest.Golden(t, "testdata/advise_demo.txt", got.stdout)
}

func TestAdviseOnStacksAsPeopleRunThem(t *testing.T) {
	for _, c := range []struct {
		stack, flags string
		code         int
		want         []string
	}{
		{"talos-longhorn", "", 1, []string{"No move helps.", "It would help to move VM", "--copy-disks"}},
		{"talos-longhorn", "--copy-disks", 0, []string{
			"After 1 move, any one host can fail without harm. Now 1 of 3 hosts does harm. 1. VM 112 (w2) from pve1",
			"apps/documents", "--with-local-disks",
		}},
		{"talos-longhorn", "--copy-disks --strict", 1, []string{"it is not known that there is none"}},
		{"talos-longhorn", "--remove-host=pve3", 1, []string{"The stack was changed on paper: pve3 is removed. No host was found for"}},
		{"talos-longhorn", "--copy-disks --add-vm=2,1GiB", 0, []string{"The new VM with 2 cores and 1 GiB fits on"}},
		{"talos-longhorn", "--add-vm=2,1TiB", 1, []string{"No host can take the new VM with 2 cores and 1 TiB", "GiB more there"}},
		// Each of its four OSD nodes has a disk of its host, and any two can hold two of three copies.
		{"kubeadm-rook", "--copy-disks", 1, []string{"takes another host, and a guest that can migrate", "failureDomain"}},
		{"kubeadm-rook", "--copy-disks --add-host=pve1", 1, []string{"on paper: new-1 is added, like pve1.", "to new-1, but its disk scsi1"}},
		{"k3s-nas", "--copy-disks", 1, []string{
			"No move helps. 2 of 2 hosts", "it takes three members", "--accept=loss_essential_guest:pve_cluster=", "Move their disks off nas",
		}},
		{"k3s-nas", "--remove-host=pve1 --remove-host=pve2", 2, nil},
		{"rke2-ceph", "", 1, []string{"It takes another replica", "Not checked: Ceph."}},
		{"rke2-ceph", "--add-host=pve1 --output=script", 2, nil},
		{"rke2-ceph", "--add-host=", 2, nil},
	} {
		t.Run(c.stack+" "+c.flags, func(t *testing.T) {
			got := copyStack(t, c.stack).run(append([]string{"advise"}, strings.Fields(c.flags)...)...)
			text := strings.Join(strings.Fields(got.stdout), " ")
			for _, want := range c.want {
				if !strings.Contains(text, want) {
					t.Errorf("want %q in:\n%s", want, got.stdout)
				}
			}
			if got.code != c.code {
				t.Errorf("got exit status %d, want %d: %s\n%s", got.code, c.code, got.stderr, got.stdout)
			}
		})
	}
}

func TestAdviseKnowsNothingOfASourceThatIsDown(t *testing.T) {
	for _, flag := range []string{"--copy-disks", "--add-vm=1,1GiB", "--add-host=pve1", "--remove-host=pve1"} {
		got := execute(t, "advise", "--proxmox.dir="+t.TempDir(), "--output=json", flag)
		if got.code != 1 || !strings.Contains(got.stdout, `"possible": null`) && !strings.Contains(got.stderr, "source is down") {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
}

func TestAdviseAsJSON(t *testing.T) {
	out := copyStack(t, "talos-longhorn").run("advise", "--copy-disks", "--add-host=pve1", "--output=json").stdout
	var got struct {
		Possible *bool
		OnPaper  bool `json:"on_paper"`
		Hosts    []map[string]*string
		Moves    []struct {
			VMID int
			From string `json:"from_host"`
			To   string `json:"target_host"`
		}
		Steps    []struct{ Action string }
		Findings []json.RawMessage
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil || got.Possible == nil || len(got.Hosts) != 4 {
		t.Fatalf("%v:\n%s", err, out)
	}
	first, added := got.Hosts[0], got.Hosts[3]
	summary := fmt.Sprintln(*got.Possible, got.OnPaper, *first["pve_host"], *first["before"], *first["after"],
		*added["pve_host"], added["before"], got.Moves, got.Steps, got.Findings != nil, len(got.Findings))
	if want := "true true pve1 no cost new-1 <nil> [{111 pve1 new-1}] [{migrate}] true 0\n"; summary != want {
		t.Errorf("got  %swant %s", summary, want)
	}
}

func TestSizesOfNewVMs(t *testing.T) {
	for _, text := range []string{"4,16GiB", "4,16G", "4,16Gi", " 4, 16 gb ", "4,16384MiB", "4,0.015625T"} {
		var sizes vmSizes
		if err := sizes.Set(text); err != nil || sizes[0] != (advice.VM{Cores: 4, MemoryBytes: 16 << 30}) {
			t.Errorf("%q: got %v and %v", text, sizes, err)
		}
	}
	for _, text := range []string{"", "4", "4,16", "4,16384", "0,1G", "4,0G", "-1,1G", "1.5,1G", "4,1,5G", "16G,4", "4,NaNG", "4,1e9G"} {
		if err := new(vmSizes).Set(text); err == nil || !strings.Contains(err.Error(), "as in 4,16GiB") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
