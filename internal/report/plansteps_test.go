package report_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// outline lists a round's actions, each with its guest, as in "migrate:101".
func outline(r report.Round) string {
	var steps []string
	for _, s := range r.Steps {
		if s.VMID != 0 {
			s.Action += ":" + strconv.Itoa(s.VMID)
		}
		steps = append(steps, s.Action)
	}
	return strings.Join(steps, " ")
}

// addTied puts a VM on pve1 that cannot leave it.
func (l *lab) addTied(vmid int, startup string) *pvetest.Guest {
	config := map[string]string{"usb0": "host=1-2"}
	if startup != "" {
		config["startup"] = startup
	}
	l.Guests = append(l.Guests, pvetest.Guest{
		VMID: vmid, Name: "tied", Host: "pve1", CPUs: 1, Memory: gib, UUID: pvetest.UUID(vmid), Config: config,
	})
	return l.Guest(vmid)
}

// nearlyFull leaves pve2 and pve3 6 GiB each.
func nearlyFull(l *lab) {
	for _, name := range []string{"pve2", "pve3"} {
		l.Host(name).MemoryUsed = l.Host(name).Memory - 6*gib
	}
}

func TestTheStepsOfARound(t *testing.T) {
	const boot = "note_boot reboot wait_boot wait_host"
	for _, tt := range []struct {
		name   string
		change func(*lab)
		accept []string
		// The round has each of these runs of steps, and each of these texts in its commands and messages.
		steps, texts []string
		lacks        string
	}{
		{
			name:   "a stuck guest of HA that is accepted is stopped through HA",
			change: func(l *lab) { l.addTied(300, "").HA = "started" },
			accept: []string{"loss_ha_stuck"},
			steps:  []string{"shutdown:300 enable_maintenance", "wait_ha_back start:300"},
			texts:  []string{"ha-manager set vm:300 --state stopped", "ha-manager set vm:300 --state started", "for id in vm:200; do"},
		},
		{
			name: "a worker of HA with a pod's volume is drained first",
			change: func(l *lab) {
				l.pin(111)
				l.Guest(111).HA = "started"
				l.Guest(111).Config = map[string]string{"scsi1": "zfs:vm-9999-pvc-1,size=8G"}
			},
			steps: []string{"cordon drain shutdown:111 enable_maintenance", "start:111 wait_nodes uncordon"},
			texts: []string{"--only-guests=none"},
		},
		{
			name: "guests that HA keeps together go back by migrate",
			change: func(l *lab) {
				l.Guest(201).Host = "pve1"
				l.Guest(201).HA = "started"
				l.HA.Rules = []pvetest.HARule{
					{Kind: "resource-affinity", ID: "pair", Settings: map[string]string{"resources": "ct:201,vm:200", "affinity": "positive"}},
				}
			},
			steps: []string{"disable_maintenance migrate_back:200 migrate_back:201 wait_ha_back"},
			texts: []string{"ha-manager migrate ct:201 pve1", "ha-manager migrate vm:200 pve1"},
			lacks: "ha-manager relocate",
		},
		{
			name: "guests stop in Proxmox's order, each with its own timeout",
			change: func(l *lab) {
				l.addTied(300, "order=1,down=900")
				l.addTied(301, "")
				l.addTied(302, "order=5")
				l.addTied(303, "")
			},
			steps: []string{"gate shutdown:303 shutdown:301 shutdown:302 shutdown:300 " + boot + " start:300 start:302 start:301 start:303"},
			texts: []string{"timeout 17m sh -c 'qm shutdown 300 --timeout 900;", "--only-guests=300,301,302,303"},
		},
		{
			name: "an essential guest stops last, and a storage server after what runs from it",
			change: func(l *lab) {
				l.Storages = append(l.Storages, pvetest.Storage{
					Name: "tank", Kind: "nfs", Content: "images", Shared: true, Total: 100 * gib, Config: map[string]string{"server": "10.0.0.9"},
				})
				nas := l.addTied(303, "")
				nas.Tags = "10.0.0.9"
				nas.HA = "started"
				l.addTied(302, "").Config["scsi0"] = "tank:302/vm-302-disk-0.raw,size=8G"
				l.addTied(301, "order=1")
				l.after = func(s *proxmox.Snapshot) { s.Cluster.Guest(302).Essential = true }
			},
			accept: []string{"loss_ha_stuck", "loss_storage", "loss_essential_guest"},
			steps:  []string{"ignore_in_ha:303 enable_maintenance", "gate shutdown:301 shutdown:302 shutdown:303 " + boot + " start:303 start:302"},
		},
		{
			name: "a node of HA that would overfill a host is drained and stopped",
			change: func(l *lab) {
				nearlyFull(l)
				l.Guest(200).Host = "pve2"
				l.Guest(111).HA = "started"
			},
			steps: []string{"cordon drain shutdown:111 enable_maintenance"},
		},
		{
			name: "the only API server outlasts the gate",
			change: func(l *lab) {
				l.removeNodes("cp2", "cp3")
				l.pin(101)
			},
			accept: []string{"loss_control_plane"},
			steps:  []string{"drain gate shutdown:101 " + boot + " start:101 wait_nodes"},
		},
		{
			name: "the only API server outlasts the gate, though it is HA's",
			change: func(l *lab) {
				l.removeNodes("cp2", "cp3")
				l.Guest(101).Config = map[string]string{"usb0": "host=1-2"}
				l.Guest(101).HA = "started"
			},
			accept: []string{"loss_control_plane"},
			steps:  []string{"ignore_in_ha:101 enable_maintenance", "gate shutdown:101 " + boot + " start:101", "manage_in_ha:101 wait_nodes"},
			texts:  []string{"ha-manager set vm:101 --state ignored", "qm shutdown 101", "ha-manager set vm:101 --state started"},
		},
		{
			name: "maintenance keeps a stopped guest of HA with its disks",
			change: func(l *lab) {
				l.Guest(200).HA = "stopped"
				l.StopGuest(200)
			},
			steps: []string{"enable_maintenance migrate:101", "disable_maintenance wait_whole"},
		},
		{
			name: "the last step names what will differ",
			change: func(l *lab) {
				l.addTied(300, "").OnBoot = true
				l.StopGuest(300)
			},
			texts: []string{"The boot starts VM 300 (tied), stopped now."},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			l := newLab()
			tt.change(l)
			options := l.planOptions()
			var err error
			if options.Accept, err = check.ParseKeys(tt.accept); err != nil {
				t.Fatal(err)
			}
			r := l.plan(t, options, "pve1").Rounds[0]
			if r.Possible != maybe.Yes {
				t.Fatal(r.Sentence, r.Summary)
			}
			var text string
			for _, s := range r.Steps {
				text += s.Message.String() + "\n" + s.Command + "\n"
				if s.TimeoutSeconds <= 0 {
					t.Errorf("%s has no timeout", s.Action)
				}
			}
			if got := outline(r); slices.ContainsFunc(tt.steps, func(run string) bool { return !strings.Contains(got, run) }) {
				t.Errorf("got %s\nwant %q", got, tt.steps)
			}
			missing := slices.ContainsFunc(tt.texts, func(want string) bool { return !strings.Contains(text, want) })
			if missing || tt.lacks != "" && strings.Contains(text, tt.lacks) {
				t.Errorf("want %q and no %q in:\n%s", tt.texts, tt.lacks, text)
			}
		})
	}
}

// The other hosts have room for the smaller guest together, and not each. For the larger they have not even that.
func TestARoundThatOverfillsAHostIsBlocked(t *testing.T) {
	for _, size := range []int64{11 * gib, 40 * gib} {
		l := newLab()
		nearlyFull(l)
		l.Guest(101).Host = "pve2"
		l.Guest(111).Host = "pve2"
		l.Guest(200).Memory = size
		r := l.plan(t, l.planOptions(), "pve1").Rounds[0]
		blocks := func(f report.Finding) bool { return f.Severity == check.Critical && f.Check == "loss_ha_overfill" }
		if r.Possible != maybe.No || len(r.Steps) > 0 || !slices.ContainsFunc(r.Findings, blocks) {
			t.Errorf("%d GiB: got %s %+v", size/gib, r.Sentence, r.Findings)
		}
	}
}

func TestARoundThatStopsTheOnlyAPIServerAdvisesCopyingItsDisks(t *testing.T) {
	l := newLab()
	l.removeNodes("cp2", "cp3")
	l.pin(101)
	got := jsonOf(t, l.plan(t, l.planOptions(), "pve1"))
	if !strings.Contains(got, `"possible": false`) || !strings.Contains(got, "--copy-disks") {
		t.Errorf("got %s", got)
	}
}

func TestTheGateAcceptsEachCostByName(t *testing.T) {
	l := newLab()
	l.removeNodes("cp2", "cp3")
	l.pin(101)
	options := l.planOptions()
	options.Accept, _ = check.ParseKeys([]string{"loss_control_plane", "source_down"})
	gate := command(l.plan(t, options, "pve1").Rounds[0], "gate")
	if !strings.Contains(gate, " --accept=loss_control_plane:") || strings.Contains(gate, "source_down") {
		t.Errorf("got %s", gate)
	}
}
