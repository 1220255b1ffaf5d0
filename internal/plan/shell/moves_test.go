package shell_test

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func TestCommandsThatAddHARules(t *testing.T) {
	for want, rule := range map[string]proxmox.HARule{
		"ha-manager rules add resource-affinity apart-101-300 --resources ct:300,vm:101 --affinity negative": {
			ID: "apart-101-300", Kind: proxmox.Apart, Services: []string{"ct:300", "vm:101"},
		},
		"ha-manager rules add node-affinity home-101 --resources vm:101 --nodes 'a;b'": {
			ID: "home-101", Kind: proxmox.OnHosts, Services: []string{"vm:101"}, Hosts: map[string]int{"a;b": 0},
		},
	} {
		if got := shell.RuleCommand(advice.Rule{HARule: rule}); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
