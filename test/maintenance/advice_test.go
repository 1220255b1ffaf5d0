package maintenance

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestTheVerdictsAreAsAdvisedOnceTheScriptHasRun(t *testing.T) {
	c := proxmoxCluster()
	// All three members are on pve1. The first cannot move, and the second is HA's.
	c.Migrate(102, "pve1")
	c.Migrate(103, "pve1")
	c.Guest(101).Config = map[string]string{"usb0": "host=1-2"}
	c.Guest(102).HA = "started"
	c.Guest(200).Lock = ""
	s := startStack(t, c)
	s.kubernetes.Kubectl(t, "", "label", "node", "cp1", "cp2", "cp3", "topology.kubernetes.io/zone=pve1")
	// Two pods of web share a node, and the volume of db is on a disk of pve1. No move mends either.
	s.flags = append(s.flags, "--accept=loss_budget", "--accept=loss_volume")
	ask := func(result any, args ...string) {
		t.Helper()
		out, _ := exec.Command(rig.Binary(t), slices.Concat(args, s.flags, []string{"--output=json"})...).Output() // a cost is status 1
		rig.Must(t, json.Unmarshal(out, result))
	}
	type advice struct {
		Possible bool
		Moves    []struct{ VMID int }
		Hosts    []struct {
			Name          string `json:"pve_host"`
			Before, After string
		}
	}
	var promised, again advice
	ask(&promised, "advise")
	if !promised.Possible || len(promised.Moves) != 2 || promised.Hosts[0].Before != "no" {
		t.Fatalf("got %+v", promised)
	}

	text := rig.Output(t, exec.Command(rig.Binary(t), slices.Concat([]string{"advise", "--output=script"}, s.flags)...))
	path := script(rig.WriteFile(t, "advice.sh", text))
	shellcheck(t, path)
	for range 2 { // it can be run again
		s.start(path).want(0, "Have HA migrate VM 102", "Migrate VM 103", "Every move is done.")
	}
	s.settledState()
	for _, h := range promised.Hosts {
		var report struct{ Reboot struct{ Answer string } }
		if ask(&report, "report", "--host="+h.Name); report.Reboot.Answer != h.After || h.After == "no" {
			t.Errorf("%s is %q, where %q was promised", h.Name, report.Reboot.Answer, h.After)
		}
	}
	zones := s.kubernetes.Kubectl(t, "", "get", "node", "cp2", "cp3", `-o=jsonpath={.items[*].metadata.labels.topology\.kubernetes\.io/zone}`)
	s.locked(func() {
		if hosts := s.cluster.Guest(102).Host + " " + s.cluster.Guest(103).Host; zones != hosts {
			t.Errorf("the zones are %q, and the hosts %q", zones, hosts)
		}
	})
	if ask(&again, "advise"); !again.Possible || len(again.Moves) > 0 {
		t.Errorf("asked again, got %+v", again)
	}
}
