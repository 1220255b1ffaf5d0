package api

import (
	"maps"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// systemReport is laid out as `pvereport` does it, for two hosts of which only the first gets the QDevice's vote.
const systemReport = `
==== info about cluster ====

# pvecm status
Membership information
----------------------
    Nodeid      Votes    Qdevice Name
0x00000001          1    A,V,NMW 192.0.2.1 (local)
0x00000002          1  NA,NV,NMW 192.0.2.2
0x00000000          1            Qdevice

# cat /etc/pve/corosync.conf 2>/dev/null
nodelist {
}
# a comment
quorum {
  device {
    net {
      algorithm: ffsplit
    }
  }
}

==== info about hardware ====
`

func twoHosts() []proxmox.Host { return []proxmox.Host{{Name: "a", ID: 1}, {Name: "b", ID: 2}} }

func TestSystemReportSaysWhoGetsTheVote(t *testing.T) {
	got, err := parseQDeviceReport(systemReport, twoHosts())
	if err != nil || !got.Configured || got.Votes != 1 || !maps.Equal(got.GetsVote, map[string]bool{"a": true, "b": false}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzSystemReport(f *testing.F) {
	f.Add(systemReport)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseQDeviceReport(text, twoHosts())
		if err == nil && (got.Votes < 0 || got.Configured != (got.Votes > 0) || len(got.GetsVote) > 2) {
			t.Errorf("got %+v", got)
		}
	})
}
