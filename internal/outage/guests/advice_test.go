package guests_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestCommandsThereAndBack(t *testing.T) {
	c := hosts("a", "b")
	stays := ha(vm(105, "a"))
	stays.HAConfig = keys{"failback": "0"}
	c.Guests = []pvetest.Guest{vm(100, "a", "scsi0", "zfs:vm-100-disk-0"), vm(101, "a"), container(102, "a"), ha(vm(103, "a")), ha(container(104, "a")), stays, vm(106, "a", "usb0", "host=1-2")}
	replicateTo("b")(c)
	var got []string
	for _, r := range guests.NewCluster(readFiles(t, c, nil)).Maintenance("a", guests.Options{}).Results {
		got = append(got, fmt.Sprintf("%s; %s; %t", command(r, r.Target), command(r, "a"), r.Returns))
	}
	if diff := cmp.Diff([]string{
		"qm migrate 100 b --online --with-local-disks; qm migrate 100 a --online --with-local-disks; false",
		"qm migrate 101 b --online; qm migrate 101 a --online; false",
		"pct migrate 102 b --restart; pct migrate 102 a --restart; false",
		"ha-manager migrate vm:103 b; ha-manager migrate vm:103 a; true",
		"ha-manager migrate ct:104 b; ha-manager migrate ct:104 a; true",
		"ha-manager migrate vm:105 b; ha-manager migrate vm:105 a; false",
		"; ; false",
	}, got); diff != "" {
		t.Error(diff)
	}
}

// Each would go back only to a host where the other is.
func TestGuestsKeptTogetherDoNotReturn(t *testing.T) {
	s := scenario{guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "a"))}, change: withRules(affinity("positive", "vm:100,vm:101"))}
	o := guests.NewCluster(readFiles(t, s.cluster(), nil)).Maintenance("a", guests.Options{})
	if summary(o) != "100 migrates b; 101 migrates b" || o.Results[0].Returns || o.Results[1].Returns {
		t.Errorf("%+v", o.Results)
	}
}

// No files make the model panic, lose a guest, or answer differently twice.
func FuzzFates(f *testing.F) {
	f.Add("scsi0: zfs:base-9-disk-0/vm-100-disk-0,size=1T\ncpu: host\nusb0: mapping=key\nmachine: pc-q35-10.1\n[s]\nide2: cdrom\n",
		"node-affinity: n\n\tnodes a:2,b\n\tresources vm:100\n\nresource-affinity: r\n\taffinity positive\n\tresources vm:101,vm:102\n",
		"key\n\tmap node=b,id=1:2\n", "crs: ha=static\n")
	f.Fuzz(func(t *testing.T, config, rules, mapping, options string) {
		files := scenario{guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "a")), ha(vm(102, "b")), vm(103, "a")}}.cluster().Files()
		maps.Copy(files, stacktest.Files(keys{
			"nodes/a/qemu-server/100.conf": config, "nodes/a/qemu-server/103.conf": config,
			"ha/rules.cfg": rules, "mapping/usb.cfg": mapping, "datacenter.cfg": options,
		}))
		pve, _ := readFolder(t, files)
		answer := func() string {
			c := guests.NewCluster(pve)
			loss, drain := c.Loss([]string{"a"}, false), c.Maintenance("a", guests.Options{CopyDisks: true})
			if len(loss.Results) != 3 || len(drain.Results) != 3 {
				t.Errorf("%s\n%s", summary(loss), summary(drain))
			}
			return summary(loss) + summary(drain) + brief(c.CanMove(pve.Guest(100), "b", guests.Options{}))
		}
		if first, second := answer(), answer(); first != second {
			t.Errorf("%s\n%s", first, second)
		}
	})
}

func TestWhyAndRemedy(t *testing.T) {
	for want, s := range map[string]scenario{
		"its strict HA rule pin allows only a, and it uses the host's USB device usb0. Add a host to the rule pin. Remove the device from it.": {
			guests: one(ha(vm(100, "a", "usb0", "host=1-2"))), change: withRules(strict("a")),
		},
		"HA would send it to b, but it has 16 CPUs, and b only 8. Restrict it to a and c with a strict HA rule.": {
			guests: one(ha(vm(100, "a", "cores", "16"))), change: func(c *pvetest.Cluster) { c.Host("b").CPUs = 8 },
		},
		// The host that only lacks a copy says more than the one that lacks the storage.
		"its disk scsi0 is on the local storage zfs. Move the disk to shared storage, or plan on the command line with --copy-disks.": {
			guests: one(vm(100, "a", "scsi0", "zfs:vm-100-disk-0")), change: func(c *pvetest.Cluster) { c.Storages[1].Hosts = []string{"a", "c"} },
		},
		"it needs 8 GiB, and c has 6 GiB left. Free memory there.": {
			guests: one(vm(100, "a")), change: func(c *pvetest.Cluster) { c.Host("b").MemoryUsed, c.Host("c").MemoryUsed = 60*gib, 58*gib },
		},
	} {
		r := guests.NewCluster(readFiles(t, s.cluster(), nil)).Maintenance("a", guests.Options{}).Results[0]
		if got := why(r); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCanMove(t *testing.T) {
	pair := func(second pvetest.Guest) []pvetest.Guest { return []pvetest.Guest{ha(vm(100, "a")), ha(second)} }
	prefer := withRules(pvetest.HARule{Kind: "node-affinity", ID: "home", Settings: keys{"resources": "vm:100", "nodes": "a"}})
	stays := ha(vm(100, "a"))
	stays.HAConfig = keys{"failback": "0"}
	disarm := func(mode string) func(*pvetest.Cluster) { return func(c *pvetest.Cluster) { c.HA.Disarmed = mode } }
	for name, test := range map[string]struct {
		scenario
		want string
	}{
		"fits":                {scenario{guests: one(vm(100, "a"))}, "qm migrate 100 b --online"},
		"too large":           {scenario{guests: one(sized(65, vm(100, "a")))}, "memory"},
		"in maintenance":      {scenario{guests: one(ha(vm(100, "a"))), change: func(c *pvetest.Cluster) { c.Host("b").Maintenance = true }}, "memory"},
		"HA would move it":    {scenario{guests: one(ha(vm(100, "a"))), change: prefer}, "ha_rule"},
		"without failback":    {scenario{guests: one(stays), change: prefer}, "ha-manager migrate vm:100 b"},
		"kept apart":          {scenario{guests: pair(vm(101, "b")), change: withRules(affinity("negative", "vm:100,vm:101"))}, "ha_rule"},
		"partner cannot move": {scenario{guests: pair(vm(101, "a", "usb0", "host=1-2")), change: withRules(affinity("positive", "vm:100,vm:101"))}, "device"},
		"partner too large":   {scenario{guests: pair(sized(60, vm(101, "a"))), change: withRules(affinity("positive", "vm:100,vm:101"))}, "memory"},
		"HA frozen":           {scenario{guests: one(ha(vm(100, "a"))), change: disarm("freeze")}, "ha_disarmed"},
		"HA ignores it":       {scenario{guests: one(ha(vm(100, "a"))), change: disarm("ignore")}, "qm migrate 100 b --online"},
	} {
		pve := readFiles(t, test.cluster(), nil)
		r := guests.NewCluster(pve).CanMove(pve.Guest(100), "b", guests.Options{})
		if got := command(r, r.Target) + string(r.Reason); got != test.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, why(r), test.want)
		}
	}
}

func TestPlainRebootFollowsTheShutdownPolicy(t *testing.T) {
	for policy, want := range map[string]guests.Reboot{
		"": guests.RebootFreezes, "conditional": guests.RebootFreezes, "freeze": guests.RebootFreezes, "failover": guests.RebootRecovers, "migrate": guests.RebootMigrates,
	} {
		s := scenario{guests: one(ha(vm(100, "a"))), change: func(c *pvetest.Cluster) { c.HA.ShutdownPolicy = policy }}
		for _, pve := range []*proxmox.Cluster{readFiles(t, s.cluster(), nil), readAPI(t, pvetest.NewServer(t, s.cluster()))} {
			if got := guests.NewCluster(pve).PlainReboot(); got != want {
				t.Errorf("%q: got %d, want %d", policy, got, want)
			}
		}
	}
}

func TestWhatIsNotReadIsSaid(t *testing.T) {
	snapshotted := vm(102, "a", "scsi0", "zfs:vm-102-disk-0")
	snapshotted.Snapshots = []int64{1_700_000_000}
	s := scenario{
		guests: []pvetest.Guest{ha(vm(100, "a", "net0", "bridge=vmbr0")), vm(101, "a", "cpu", "host"), snapshotted},
		change: withRules(strict("a")),
	}
	for refused, want := range map[string]string{
		"nothing":              "100 stuck ha_rule; 101 migrates b; 102 stops local_disk",
		"/storage?":            "100 stuck ha_rule; 101 migrates b; 102 stops local_disk",
		"/cluster/ha/rules":    "100 migrates b; 101 migrates c; 102 stops local_disk", // the part itself is the gap
		"/b/status":            "100 stuck ha_rule; 101 migrates c; 102 stops local_disk",
		"?snapshot=":           "100 stuck ha_rule; 101 migrates b; 102 stops local_disk",
		"/101/snapshot":        "100 stuck ha_rule; 101 migrates b; 102 stops local_disk; not checked snapshots",
		"/cluster/replication": "100 stuck ha_rule; 101 migrates b; 102 unknown",
		"/101/config":          "100 stuck ha_rule; 101 unknown; 102 stops local_disk",
		"/manager_status":      "100 unknown; 101 unknown; 102 unknown",
	} {
		t.Run(refused, func(t *testing.T) {
			t.Parallel()
			server := pvetest.NewServer(t, s.cluster())
			server.Update(func(state *pvetest.State) {
				state.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
					match := strings.Contains(r.URL.Path+"?"+r.URL.RawQuery, refused)
					if match {
						pvetest.Refuse(w, http.StatusInternalServerError, "broken")
					}
					return match
				}
			})
			if got := summary(guests.NewCluster(readAPI(t, server)).Maintenance("a", guests.Options{CopyDisks: true})); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestLossThatCostsTheQuorum(t *testing.T) {
	c := guests.NewCluster(readFiles(t, scenario{guests: []pvetest.Guest{ha(vm(100, "a")), ha(vm(101, "b"))}}.cluster(), nil))
	if got := summary(c.Loss([]string{"b", "a"}, true)); got != "100 stuck quorum; 101 stuck quorum" {
		t.Error(got)
	}
}

// In random clusters, each running guest has one fate, and no chosen target overfills.
func TestChosenTargetsNeverOverfill(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		c := hosts("a", "b", "c", "d")
		for i := range c.Hosts {
			c.Hosts[i].MemoryUsed = random.Int64N(64) * gib
		}
		for vmid := 100; vmid < 112; vmid++ {
			g := sized(1+random.Int64N(16), vm(vmid, "a"))
			if random.IntN(4) == 0 {
				g = ha(g)
			}
			c.Guests = append(c.Guests, g)
		}
		o := guests.NewCluster(readFiles(t, c, nil)).Maintenance("a", guests.Options{})
		free, chosen := map[string]int64{}, map[string]bool{}
		for _, h := range c.Hosts[1:] {
			free[h.Name] = h.Memory - h.MemoryUsed
		}
		for _, r := range o.Results {
			if r.Moves() {
				free[r.Target] -= c.Guest(r.Guest.VMID).Memory
				chosen[r.Target] = chosen[r.Target] || !r.HA
			}
		}
		for name, left := range free {
			reported := slices.ContainsFunc(o.Overfilled, func(full guests.Overfill) bool { return full.Host.Name == name && full.Short == float64(-left) })
			leftOut := slices.ContainsFunc(o.Results, func(r guests.Result) bool { return !r.Moves() && c.Guest(r.Guest.VMID).Memory <= left })
			if len(o.Results) != len(c.Guests) || left < 0 && (chosen[name] || !reported) || leftOut {
				t.Fatalf("%s has %d GiB left after: %s", name, left/gib, summary(o))
			}
		}
	}
}

// largest has 10,000 guests on 32 hosts. Half are under HA, and a fifth of those have a rule.
func largest(b *testing.B, scheduler string) *proxmox.Cluster {
	b.Helper()
	c := pvetest.Large(32, 10_000)
	c.HA.Scheduler = scheduler
	for i := range c.Guests {
		g := &c.Guests[i]
		g.Config = keys{"scsi0": fmt.Sprintf("nas:%d/vm-%[1]d-disk-0.qcow2,size=32G", g.VMID), "net0": "bridge=vmbr0", "cpu": "x86-64-v2-AES"}
		if i/32%2 == 0 {
			g.HA = "started"
		}
		if g.HA != "" && i%10 == 0 {
			rule := affinity("negative", fmt.Sprintf("vm:%d,vm:%d", g.VMID, g.VMID+1))
			rule.ID = g.Name
			c.HA.Rules = append(c.HA.Rules, rule)
		}
	}
	return readFiles(b, c, nil)
}

func BenchmarkEveryHost(b *testing.B) {
	for _, scheduler := range []string{"basic", "static", "dynamic"} {
		pve := largest(b, scheduler)
		for name, event := range map[string]func(*guests.Cluster, string) *guests.Outcome{
			"loss":        func(c *guests.Cluster, host string) *guests.Outcome { return c.Loss([]string{host}, false) },
			"maintenance": func(c *guests.Cluster, host string) *guests.Outcome { return c.Maintenance(host, guests.Options{}) },
		} {
			b.Run(scheduler+"/"+name, func(b *testing.B) {
				for b.Loop() {
					c := guests.NewCluster(pve)
					for i := range pve.Hosts {
						if o := event(c, pve.Hosts[i].Name); o.Count(guests.Restarts)+o.Count(guests.Migrates) < 150 {
							b.Fatal(summary(o))
						}
					}
				}
			})
		}
	}
}

func TestOlderTargetIsAvoidedOrSaid(t *testing.T) {
	pve := readFiles(t, scenario{guests: []pvetest.Guest{vm(100, "a"), vm(101, "c")}}.cluster(), nil)
	for name, version := range (keys{"a": "9.1.4", "b": "8.4.14", "c": "9.2.1"}) {
		pve.Host(name).Version = &proxmox.Version{Version: version}
	}
	for host, want := range (keys{"a": "100 migrates c", "c": "101 migrates a; not checked target_version"}) {
		if got := summary(guests.NewCluster(pve).Maintenance(host, guests.Options{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
