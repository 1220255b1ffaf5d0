package pmxcfs

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

const (
	oldGuest = "pve2.3-vm/100:50:my vm:running:0:1000:0.5:1.5e-01:2048:1024:9:3:11:12:13:14"
	newGuest = "pve-vm-9.0/100:50:new:running:0:1000:2:0.25:2048:1024:9:3:11:12:13:14:1500:1:2:3:4:5:6"
)

// skipped collects the numbers of bad lines.
type skipped []int

func (s *skipped) add(line int, _ string, _ error) { *s = append(*s, line) }

func twoGuests() *proxmox.Cluster {
	return &proxmox.Cluster{Guests: []proxmox.Guest{{VMID: 100}, {VMID: 101}}}
}

func guest100(rrd string) *proxmox.Guest { return parseRRD(rrd, twoGuests(), nil).cluster.Guest(100) }

func TestRRDGuestColumns(t *testing.T) {
	n := maybe.Of
	want := proxmox.GuestStats{
		Usage: proxmox.Usage{
			Uptime: n(50), Started: n(950), CPUs: n(0.5), CPURatio: n(0.15), MemoryTotal: n(2048), MemoryUsed: n(1024),
			DiskTotal: n(9), DiskUsed: n(3), NetReceived: n(11), NetSent: n(12),
		},
		DiskRead: n(13), DiskWritten: n(14),
	}
	if diff := cmp.Diff(want, guest100(oldGuest).Stats); diff != "" {
		t.Error(diff)
	}
	want.CPUs, want.CPURatio, want.MemoryOnHost = n(2), n(0.25), n(1500)
	want.Pressure = proxmox.Pressure{CPUSome: n(1), CPUFull: n(2), IOSome: n(3), IOFull: n(4), MemorySome: n(5), MemoryFull: n(6)}
	later := strings.Replace(newGuest, "9.0", "11.2", 1) + ":more:columns"
	for _, line := range []string{newGuest, later} {
		if diff := cmp.Diff(want, guest100(line).Stats); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}

func TestRRDNewerLineWinsInEitherOrder(t *testing.T) {
	for time, want := range map[string]string{":999:": "new", ":1000:": "new", ":1001:": "my vm"} {
		old := strings.Replace(oldGuest, ":1000:", time, 1)
		for _, text := range []string{old + "\n" + newGuest, newGuest + "\n" + old} {
			if got := guest100(text).Name; got != want {
				t.Errorf("got %q, want %q from\n%s", got, want, text)
			}
		}
	}
}

func TestRRDBadLineLosesOnlyItself(t *testing.T) {
	for _, line := range []string{
		"garbage", "pve-vm-9.0/101", "pve-vm-9.0/x:1", "pve-storage-9.0/host:1:2:3", "pve-storage-9.0/host/a:U:2:3",
		"pve-storage-9.0/host/a:1:NaN:3", "pve-storage-9.0/host/a:1:2:+Inf", "pve-node-9.0/host:1::1000:0:4",
		"pve-vm-9.0/101:50:cut:running:0:1000:2:0.25:2048:1024:9:3:11:12:13:1",
	} {
		var bad skipped
		d := parseRRD("pve-zone-10.0/later:kind\n"+line+"\n\n"+oldGuest+"\n", twoGuests(), bad.add)
		if !cmp.Equal(bad, skipped{2}) || d.cluster.Guest(100).Name != "my vm" || d.cluster.Guest(101).Name != "" || len(d.hosts)+len(d.storages) != 0 {
			t.Errorf("%s: skipped lines %v, kept %+v", line, bad, d)
		}
	}
}

func TestVMListBadEntryLosesOnlyItself(t *testing.T) {
	var bad skipped
	listed, err := parseVMList(`{"version": 1, "ids": {
"100": {"node": "../priv", "type": "qemu"},
"101": {"node": "a", "type": "qemu", "version": "4"},
"x": {"node": "a", "type": "lxc"},
"103": 7,
"104": {"node": "a", "type": "openvz"}}}`, bad.add)
	if err != nil || len(listed) != 1 || listed[0].VMID != 101 || !cmp.Equal(bad, skipped{2, 4, 5, 6}) {
		t.Errorf("got %+v, %v, skipped lines %v", listed, err, bad)
	}
}

func TestGuestConfigEndsAtTheFirstSection(t *testing.T) {
	var bad skipped
	file := parseGuestConfig(`#name: a description
name: web
memory: current=4096
balloon: 0
onboot: yes
protection: "1"
balloon: 512 # no comments here
smbios1: base64=1,serial=dXVpZD14,uuid=AB-CD

[PENDING]
memory: 8192

[special:cloudinit]
name: other

[newer]
smbios1: uuid=ee-ff
snaptime: 300

[older]
protection: 1
snaptime: 200
`, bad.add)
	if !cmp.Equal(bad, skipped{6, 7}) {
		t.Errorf("skipped lines %v", bad)
	}
	want := proxmox.GuestConfig{Name: "web", UUID: "ab-cd", OnBoot: maybe.Yes, Memory: maybe.Of(4 << 30)}
	if diff := cmp.Diff(want, file.config, cmpopts.IgnoreUnexported(proxmox.Network{})); diff != "" {
		t.Error(diff)
	}
	if want := (proxmox.Snapshots{Count: maybe.Of(2), Oldest: maybe.Of(200)}); file.snapshots != want {
		t.Errorf("got %v, want %v", file.snapshots, want)
	}
}

func TestSections(t *testing.T) {
	var bad skipped
	got := parseSections("# note\ndir: a\n\tpath /a b\n    shared\nnfs: b\n\tnodes\tx,y\nnot a header\n\tdisable\n\n\tstray 1\n", bad.add)
	want := []section{
		{"dir", "a", 2, map[string]string{"path": "/a b", "shared": "1"}},
		{"nfs", "b", 5, map[string]string{"nodes": "x,y"}},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(section{})); diff != "" || !cmp.Equal(bad, skipped{7, 10}) {
		t.Errorf("skipped lines %v\n%s", bad, diff)
	}
}

func TestCronJobs(t *testing.T) {
	got := parseCronJobs(`# cluster wide vzdump cron schedule
PATH="/usr/sbin:/usr/bin"
0 2 * * 6   root vzdump 101 100 --mode snapshot --quiet 1
0 3 * * *   root vzdump --all 1 --exclude '102,103' --node pve1
0 4 * * *   root #vzdump 104 --quiet 1
#0 5 * * *  root vzdump 105
@daily      root vzdump --pool=k8s
`)
	want := []proxmox.BackupJob{
		{Enabled: true, VMIDs: []string{"100", "101"}},
		{Enabled: true, All: true, Host: "pve1", Exclude: []string{"102", "103"}},
		{Enabled: true, Pool: "k8s"},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestCorosync(t *testing.T) {
	const hosts = "nodelist {\n node {\n  name: a\n  quorum_votes: 2 # big\n }\n node {\n  name: b\n }\n node {\n  ring0_addr: c\n }\n}\n"
	got, err := parseCorosync(hosts + "quorum {\n device {\n  net {\n   algorithm: lms\n  }\n }\n}\n")
	want := &proxmox.Quorum{Votes: map[string]int{"a": 2, "b": 1, "c": 1}, Device: &proxmox.QDevice{Votes: 2}}
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, &got.quorum); diff != "" {
		t.Error(diff)
	}
	for _, text := range []string{hosts[:40], hosts + "}", strings.Replace(hosts, "2 #", "two #", 1)} {
		if _, err := parseCorosync(text); err == nil {
			t.Errorf("no error for\n%s", text)
		}
	}
}

// FuzzRRD checks that no line can take the others with it.
func FuzzRRD(f *testing.F) {
	f.Add(string(pvetest.Small().Files()[".rrd"].Data))
	f.Add(oldGuest)
	f.Fuzz(func(t *testing.T, text string) {
		const good = "pve2-storage/sound/line:1.7976931348623157e308:2:1"
		var bad skipped
		d := parseRRD(good+"\n"+text, twoGuests(), bad.add)
		if l := d.storages[storageKey{"sound", "line"}]; l == nil || l.total != maybe.Of(2) || len(bad) > 0 && bad[0] == 1 {
			t.Errorf("the first line was lost: %+v", l)
		}
		if kept := len(d.hosts) + len(d.storages); kept+len(bad) > strings.Count(text, "\n")+2 {
			t.Errorf("%d objects and %d errors are more than the lines", kept, len(bad))
		}
		for _, g := range d.cluster.Guests {
			if g.Stats != (proxmox.GuestStats{}) && !g.SampleTime.Known() {
				t.Errorf("kept a line with no time: %+v", g)
			}
		}
	})
}

// FuzzFiles gives any text to each of the other parsers.
func FuzzFiles(f *testing.F) {
	for _, file := range pvetest.Small().Files() {
		f.Add(string(file.Data))
	}
	f.Add("0 2 * * * root vzdump 100 --all")
	f.Fuzz(func(t *testing.T, text string) {
		skip := func(line int, _ string, err error) {
			if line < 1 || line > strings.Count(text, "\n")+1 || err == nil {
				t.Errorf("skipped line %d: %v", line, err)
			}
		}
		listed, _ := parseVMList(text, skip)
		for _, g := range listed {
			if path := configPath(g); strings.Count(path, "/") != 3 || strings.Contains(path, "/.") {
				t.Errorf("would open %q", path)
			}
		}
		parseSections(text, skip)
		parsePools(text, skip)
		parseCronJobs(text)
		parseGuestConfig(text, skip)
		_, _ = parseCorosync(text)
		_ = parseMembers(text, &proxmox.Cluster{})
	})
}
