package proxmox

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestStaticAddressesOfAGuest(t *testing.T) {
	for config, want := range map[string]string{
		"net0: name=eth0,bridge=vmbr0,ip=192.0.2.53/24,gw=192.0.2.1":              "[192.0.2.53] true false",
		"net0: name=eth0,ip=dhcp,ip6=2001:db8::5/64":                              "[2001:db8::5] false true",
		"net0: name=eth0,ip=192.0.2.53/24|net1: name=eth1,ip=dhcp":                "[192.0.2.53] false false",
		"ipconfig0: ip=192.0.2.7/24,gw=192.0.2.1|net0: virtio=BC:24:11:00:00:70":  "[192.0.2.7] true false",
		"ipconfig0: ip=192.0.2.7/24|net0: virtio=BC:24:11:00:00:70|net1: e1000=x": "[192.0.2.7] false false",
		"net0: virtio=BC:24:11:00:00:70":                                          "[] false false",
		"net99: ip=192.0.2.7/24|memory: 512":                                      "[] false false",
	} {
		var n Network
		for line := range strings.SplitSeq(config, "|") {
			key, value, _ := strings.Cut(line, ": ")
			n.Set(key, value)
		}
		if got := fmt.Sprint(n.Static, n.AllStatic(netip.IPv4Unspecified()), n.AllStatic(netip.IPv6Unspecified())); got != want {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}

func TestServersOfAStorage(t *testing.T) {
	for want, settings := range map[string]map[string]string{
		"{[fd00:77::50] }":            {"server": "fd00:77::50", "export": "/export"},
		"{[10.77.0.51:3260] }":        {"portal": "10.77.0.51:3260"},
		"{[10.0.0.1 10.0.0.2:6789] }": {"monhost": "10.0.0.1; 10.0.0.2:6789"},
		"{[] san}":                    {"base": "san:0.0.0.scsi-36001405", "vgname": "sanvg"},
		"{[] }":                       {"pool": "rpool/data"},
	} {
		if got := fmt.Sprint(NewStorageServers(settings)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
