package guests_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

type scenario struct {
	fromReplica bool // HA may start a guest from one
	guests      []pvetest.Guest
	change      func(*pvetest.Cluster)
	options     guests.Options
	loss        string // the summary of a loss of host a
	drain       string // and of its maintenance
	onlyAPI     bool   // the files cannot tell, and say so in notChecked
	unchecked   string
}

func (s scenario) cluster() *pvetest.Cluster {
	c := hosts("a", "b", "c")
	c.Guests = s.guests
	if s.change != nil {
		s.change(c)
	}
	return c
}

func withRules(rules ...pvetest.HARule) func(*pvetest.Cluster) {
	return func(c *pvetest.Cluster) { c.HA.Rules = rules }
}

func replicateTo(target string) func(*pvetest.Cluster) {
	return func(c *pvetest.Cluster) {
		c.Replications = []pvetest.Replication{{VMID: 100, Target: target, LastSync: 1}}
	}
}

func one(g pvetest.Guest) []pvetest.Guest { return []pvetest.Guest{g} }

func hardwareScenarios() map[string]scenario {
	const localDisk = "zfs:vm-100-disk-0,size=32G"
	snapshotted := func(g pvetest.Guest, config keys) []pvetest.Guest {
		g.Snapshots, g.SnapshotConfig = []int64{1_700_000_000}, config
		return one(g)
	}
	locked := func(lock string, g pvetest.Guest) pvetest.Guest {
		g.Lock = lock
		return g
	}
	copyDisks := guests.Options{CopyDisks: true}
	return map[string]scenario{
		"shared disks": {
			guests: []pvetest.Guest{vm(100, "a"), container(101, "a"), {VMID: 102, Host: "a", State: "stopped"}, vm(103, "b")},
			loss:   "100 stops not_ha; 101 stops not_ha", drain: "100 migrates b; 101 restarts c",
		},
		"local disk":           {guests: one(vm(100, "a", "scsi0", localDisk)), drain: "100 stops local_disk"},
		"local disk, copied":   {guests: one(vm(100, "a", "scsi0", localDisk)), options: copyDisks, drain: "100 migrates b"},
		"local disk, under HA": {guests: one(ha(vm(100, "a", "scsi0", localDisk))), loss: "100 stuck local_disk", drain: "100 migrates b"},
		"local cloud-init":     {guests: one(ha(vm(100, "a", "ide2", "zfs:vm-100-cloudinit,media=cdrom"))), loss: "100 restarts b", drain: "100 migrates b"},
		"local unused disk":    {guests: one(ha(vm(100, "a", "unused0", "zfs:vm-100-disk-1"))), loss: "100 restarts b", drain: "100 migrates b"},
		"local ISO":            {guests: one(ha(vm(100, "a", "ide2", "local:iso/a.iso,media=cdrom"))), loss: "100 stuck local_disk", drain: "100 stuck local_disk"},
		"local ISO in a snapshot": {
			guests: snapshotted(ha(vm(100, "a")), keys{"ide2": "local:iso/a.iso,media=cdrom"}), loss: "100 restarts b", drain: "100 stuck local_disk",
		},
		"snapshot of a local disk": {guests: snapshotted(vm(100, "a", "scsi0", localDisk), nil), options: copyDisks, drain: "100 stops local_disk"},
		"snapshot of a replica":    {guests: snapshotted(vm(100, "a", "scsi0", localDisk), nil), change: replicateTo("c"), drain: "100 migrates c"},
		"replica where HA goes":    {guests: one(ha(vm(100, "a", "scsi0", localDisk))), change: replicateTo("b"), loss: "100 restarts b", fromReplica: true},
		"replica elsewhere":        {guests: one(ha(vm(100, "a", "scsi0", localDisk))), change: replicateTo("c"), loss: "100 stuck local_disk", drain: "100 migrates b"},
		"disk left out of the replica": {
			guests: one(ha(vm(100, "a", "scsi0", localDisk+",replicate=0"))), change: replicateTo("b"), loss: "100 stuck local_disk",
		},
		"copies fill the storages": {
			guests:  []pvetest.Guest{vm(100, "a", "scsi0", "zfs:vm-100-disk-0,size=60G"), vm(101, "a", "scsi0", "zfs:vm-101-disk-0,size=60G"), vm(102, "a", "scsi0", "zfs:vm-102-disk-0,size=60G")},
			options: copyDisks, drain: "100 migrates b; 101 migrates c; 102 stops storage",
		},
		"storage on two hosts": {
			guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "a")}, change: func(c *pvetest.Cluster) { c.Storages[2].Hosts = []string{"a", "c"} },
			loss: "100 stuck storage; 101 stops not_ha", drain: "100 stuck storage; 101 migrates c",
		},
		"storage inactive": {
			guests: one(vm(100, "a")), change: func(c *pvetest.Cluster) { c.Storages[2].InactiveOn = []string{"b", "c"} }, drain: "100 stops storage",
		},
		"storage unknown": {guests: one(ha(vm(100, "a", "scsi0", "other:vm-100-disk-0"))), loss: "100 unknown", drain: "100 unknown"},
		"bind mounts": {
			guests: []pvetest.Guest{container(100, "a", "mp0", "/srv,mp=/srv"), container(101, "a", "mp0", "/srv,mp=/srv,shared=1")},
			drain:  "100 stops local_disk; 101 restarts b",
		},
		"raw USB": {guests: one(ha(vm(100, "a", "usb0", "host=0529:0001"))), loss: "100 restarts b; not checked devices", drain: "100 stuck device"},
		"raw PCI": {guests: one(ha(vm(100, "a", "hostpci0", "0000:01:00.0"))), loss: "100 stuck device", drain: "100 stuck device"},
		"mapped devices": {
			guests: []pvetest.Guest{vm(100, "a", "hostpci0", "mapping=vgpu"), ha(vm(101, "a", "usb0", "mapping=key")), vm(102, "a", "hostpci0", "mapping=hidden")},
			change: func(c *pvetest.Cluster) {
				c.Mappings = []pvetest.Mapping{{Kind: "pci", Name: "vgpu", Hosts: []string{"a", "c"}, Live: true}, {Kind: "usb", Name: "key", Hosts: []string{"a", "b"}}}
			},
			loss: "100 stops not_ha; 101 restarts b; 102 stops not_ha", drain: "100 migrates c; 101 stuck device; 102 unknown; not checked devices",
		},
		"locks": {
			guests: []pvetest.Guest{locked("backup", vm(100, "a")), locked("snapshot", vm(101, "a")), locked("snapshot", ha(container(102, "a")))},
			loss:   "100 stops not_ha; 101 stops not_ha; 102 restarts b", drain: "100 migrates b; 101 stops lock; 102 stuck lock",
		},
		"more CPUs than a target": {
			guests: []pvetest.Guest{ha(vm(100, "a", "sockets", "2", "cores", "8")), vm(101, "a", "cores", "16")}, change: func(c *pvetest.Cluster) { c.Host("b").CPUs = 8 },
			loss: "100 stuck cpu; 101 stops not_ha", drain: "100 stuck cpu; 101 migrates c",
		},
		"CPU flags": {
			guests: []pvetest.Guest{vm(100, "a", "cpu", "x86-64-v3"), vm(101, "a", "cpu", "cputype=host"), vm(102, "a", "cpu", "x86-64-v2-AES")},
			change: func(c *pvetest.Cluster) {
				c.Host("b").CPUModel, c.Host("b").CPUFlags = "Xeon X5670", "fpu lm sse sse2 pni ssse3 sse4_1 sse4_2 popcnt aes"
			},
			drain: "100 migrates c; 101 migrates c; 102 migrates b", onlyAPI: true, unchecked: guests.CPUFlags,
		},
		"bridges": {
			guests: []pvetest.Guest{vm(100, "a", "net0", "virtio=BC:24:11:00:00:01,bridge=vmbr1"), ha(container(101, "a", "net0", "name=eth0,bridge=vmbr1"))},
			change: func(c *pvetest.Cluster) {
				c.Host("a").Bridges, c.Host("c").Bridges = []string{"vmbr1"}, []string{"vmbr1"}
			},
			drain: "100 migrates c; 101 stuck network", onlyAPI: true, unchecked: guests.Bridges,
		},
	}
}

func placementScenarios() map[string]scenario {
	used := func(b, c int64) func(*pvetest.Cluster) {
		return func(cluster *pvetest.Cluster) {
			cluster.Host("b").MemoryUsed, cluster.Host("c").MemoryUsed = b*gib, c*gib
		}
	}
	dynamic := func(then func(*pvetest.Cluster)) func(*pvetest.Cluster) {
		return func(c *pvetest.Cluster) {
			c.HA.Scheduler = "dynamic"
			then(c)
		}
	}
	state := func(requested, actual string, g pvetest.Guest) pvetest.Guest {
		g.HA, g.HAState = requested, actual
		return g
	}
	grouped := ha(vm(100, "a"))
	grouped.HAConfig = keys{"group": "far"}
	return map[string]scenario{
		"targets fill up": {
			guests: []pvetest.Guest{vm(100, "a"), vm(101, "a"), ha(vm(102, "a"))}, change: used(50, 56), drain: "100 migrates c; 101 stops memory; 102 migrates b",
		},
		"only packing fits all": {
			guests: []pvetest.Guest{sized(6, vm(100, "a")), sized(5, vm(101, "a")), sized(5, vm(102, "a"))}, change: used(54, 58),
			drain: "100 migrates c; 101 migrates b; 102 migrates b",
		},
		"the one with fewer choices goes first": {
			guests: []pvetest.Guest{vm(99, "a"), vm(100, "a", "scsi0", "zfs:vm-100-disk-0")},
			change: func(c *pvetest.Cluster) {
				used(54, 56)(c)
				replicateTo("b")(c)
			},
			drain: "99 migrates c; 100 migrates b",
		},
		"kept apart though another host has more room": {
			guests: []pvetest.Guest{vm(100, "a"), vm(101, "b")}, change: used(8, 40), options: guests.Options{Apart: [][]int{{100, 101}}}, drain: "100 migrates c",
		},
		"HA overfills a host": {
			guests: one(ha(vm(100, "a"))), change: used(60, 1), loss: "100 restarts b; b lacks 4 GiB", drain: "100 migrates b; b lacks 4 GiB",
		},
		"no host is left": {
			guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "a")},
			change: func(c *pvetest.Cluster) { c.Host("b").Maintenance, c.Host("c").Maintenance = true, true },
			drain:  "100 stuck memory; 101 stops memory",
		},
		"no quorum": {
			guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "a")},
			change: func(c *pvetest.Cluster) { c.NoQuorum, c.Host("b").Offline, c.Host("c").Offline = true, true, true },
			loss:   "100 stuck quorum; 101 stops not_ha", drain: "100 stuck quorum; 101 stops quorum",
		},
		"standalone": {
			guests: one(ha(vm(100, "a"))), change: func(c *pvetest.Cluster) { c.Name, c.Hosts = "", c.Hosts[:1] }, loss: "100 stops not_ha", drain: "100 stops not_ha",
		},
		"strict rule": {guests: one(ha(vm(100, "a"))), change: withRules(strict("a")), loss: "100 stuck ha_rule", drain: "100 stuck ha_rule"},
		"three apart on three hosts": {
			guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "b")), ha(vm(102, "c"))}, change: withRules(affinity("negative", "vm:100,vm:101,vm:102")),
			loss: "100 stuck ha_rule", drain: "100 stuck ha_rule",
		},
		"group": {
			guests: one(grouped), change: withRules(pvetest.HARule{Kind: "group", ID: "far", Settings: keys{"nodes": "a:2,c:1"}}), loss: "100 restarts c",
		},
		"group that is gone": {guests: one(grouped), loss: "100 restarts b"},
		"disarmed": {
			guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "a")}, change: func(c *pvetest.Cluster) { c.HA.Disarmed = "ignore" },
			loss: "100 stuck ha_disarmed; 101 stops not_ha", drain: "100 stuck ha_disarmed; 101 migrates b",
		},
		"HA states": {
			guests: []pvetest.Guest{state("started", "error", vm(100, "a")), state("ignored", "", vm(101, "a")), state("stopped", "request_stop", vm(102, "a"))},
			loss:   "100 stuck not_ha; 101 stops not_ha; 102 stops not_ha", drain: "100 stuck not_ha; 101 migrates b; 102 stops not_ha",
		},
		"guests outside HA count": {guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "b")}, loss: "100 restarts c"},
		"an older manager would overfill": {
			guests: []pvetest.Guest{ha(vm(100, "a")), vm(101, "b")}, change: used(60, 1), loss: "100 restarts c; not checked ha_targets",
		},
		"an older manager would miss the bridge": {
			guests: []pvetest.Guest{ha(vm(100, "a", "net0", "virtio,bridge=vmbr1")), vm(101, "b"), vm(102, "b"), vm(103, "c", "net0", "virtio,bridge=vmbr1")},
			change: func(c *pvetest.Cluster) {
				c.Host("a").Bridges, c.Host("c").Bridges = []string{"vmbr1"}, []string{"vmbr1"}
			},
			loss: "100 restarts c; not checked ha_targets", onlyAPI: true, unchecked: guests.Bridges,
		},
		"static": {
			guests: []pvetest.Guest{ha(vm(100, "a")), sized(40, ha(vm(101, "b"))), ha(vm(102, "c")), ha(vm(103, "c"))},
			change: func(c *pvetest.Cluster) { c.HA.Scheduler = "static" }, loss: "100 restarts c",
		},
		"static, by each host's size": {
			guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "a")), ha(vm(102, "a")), ha(vm(103, "a"))},
			change: func(c *pvetest.Cluster) { c.HA.Scheduler, c.Host("c").CPUs, c.Host("c").Memory = "static", 64, 256*gib },
			// All four leave c no fuller than one would leave b.
			loss: "100 restarts c; 101 restarts c; 102 restarts c; 103 restarts c",
		},
		"dynamic":                {guests: one(ha(vm(100, "a"))), change: dynamic(withRules()), loss: "100 restarts b|c", drain: "100 migrates b|c"},
		"dynamic, with one host": {guests: one(ha(vm(100, "a"))), change: dynamic(withRules(strict("a,c"))), loss: "100 restarts c"},
		"dynamic, may overfill":  {guests: one(ha(vm(100, "a"))), change: dynamic(used(1, 60)), loss: "100 restarts b|c; not checked ha_targets"},
		"dynamic, may miss the replica": {
			guests: one(ha(vm(100, "a", "scsi0", "zfs:vm-100-disk-0"))), change: dynamic(replicateTo("b")), loss: "100 unknown b|c", fromReplica: true,
		},
		"dynamic, together": {
			guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "a"))}, change: dynamic(withRules(affinity("positive", "vm:100,vm:101"))),
			loss: "100 restarts b|c; 101 restarts b|c",
		},
	}
}

func TestFatesFromBothReaders(t *testing.T) {
	all := hardwareScenarios()
	maps.Copy(all, placementScenarios())
	for name, s := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := pvetest.NewServer(t, s.cluster())
			server.Update(func(state *pvetest.State) { state.Strings = true })
			for reader, pve := range map[string]*proxmox.Cluster{"files": readFiles(t, s.cluster(), nil), "API": readAPI(t, server)} {
				c := guests.NewCluster(pve)
				loss, drain := c.Loss([]string{"a"}, false), c.Maintenance("a", s.options)
				if s.onlyAPI && reader == "files" {
					if !slices.Equal(drain.NotChecked, []string{s.unchecked}) {
						t.Errorf("files: %s", summary(drain))
					}
					continue
				}
				for o, want := range map[*guests.Outcome]string{loss: s.loss, drain: s.drain} {
					if reader == "files" && o == loss && s.fromReplica {
						want += "; not checked replicas" // the files do not say whether a job has ever run
					}
					if got := summary(o); want != "" && got != want {
						t.Errorf("%s:\ngot  %s\nwant %s", reader, got, want)
					}
					for _, r := range o.Results {
						if r.Moves() == (why(r) != "") {
							t.Errorf("%s: %s, because %q", reader, brief(r), why(r))
						}
					}
				}
			}
		})
	}
}

func TestReplicaThatAnOlderManagerWouldUseCounts(t *testing.T) {
	cluster := hosts("a", "b", "c")
	// An older manager does not count VM 101, and so chooses b.
	cluster.Guests = []pvetest.Guest{ha(vm(100, "a", "scsi0", "zfs:vm-100-disk-0")), vm(101, "b")}
	cluster.Replications = []pvetest.Replication{{VMID: 100, Target: "b", LastSync: 1}, {VMID: 100, Number: 1, Target: "c", LastSync: 1}}
	result := guests.NewCluster(readFiles(t, cluster, nil)).Loss([]string{"a"}, false).Results[0]
	var replicas []string
	for _, job := range result.Replications {
		replicas = append(replicas, job.Target)
	}
	if result.Target != "c" || !slices.Equal(replicas, []string{"c", "b"}) {
		t.Errorf("%s, with the replicas on %v", brief(result), replicas)
	}
}
