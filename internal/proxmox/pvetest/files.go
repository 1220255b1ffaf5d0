package pvetest

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// files builds a file system by appending to its files.
type files fstest.MapFS

func (f files) printf(name, format string, args ...any) {
	if f[name] == nil {
		f[name] = &fstest.MapFile{}
	}
	f[name].Data = fmt.Appendf(f[name].Data, format, args...)
}

func (f files) json(name string, value object) {
	data, _ := json.Marshal(value) // objects hold only strings, numbers and objects
	f.printf(name, "%s", data)
}

func (f files) settings(name, format string, settings object) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		f.printf(name, format, key, settings[key])
	}
}

func (f files) section(name, header string, settings object) {
	f.printf(name, "%s\n", header)
	f.settings(name, "\t%s %v\n", settings)
	f.printf(name, "\n")
}

// Files returns /etc/pve as the first host has it.
func (c *Cluster) Files() fstest.MapFS {
	c = c.seenFrom(c.Hosts[0].Name)
	f := files{}
	c.writeHosts(f)
	c.writeGuests(f)
	for _, s := range c.Storages {
		f.section("storage.cfg", s.Kind+": "+s.Name, s.config())
	}
	c.writeBackups(f)
	c.writeHealth(f)
	c.writeMoves(f)
	for _, r := range c.Replications {
		f.printf("replication.cfg", "local: %s\n\ttarget %s\n\n", r.id(), r.Target)
	}
	if c.hasHA() {
		f.json("ha/manager_status", c.managerStatus())
	}
	return fstest.MapFS(f)
}

func (c *Cluster) writeHosts(f files) {
	members, list := object{"nodename": c.Hosts[0].Name, "version": 7}, object{}
	f.printf(".rrd", "")
	f.printf("corosync.conf", "nodelist {\n")
	for i := range c.Hosts {
		h := &c.Hosts[i]
		list[h.Name] = object{"id": i + 1, "online": digit(!h.Offline), "ip": hostAddress(i)}
		f.printf("corosync.conf", "  node {\n    name: %s\n    quorum_votes: %d\n  }\n", h.Name, cmp.Or(h.Votes, 1))
		f.json("nodes/"+h.Name+"/lrm_status", c.lrmStatus(h))
		if h.Silent {
			continue
		}
		at := c.sampled(h)
		f.printf(".rrd", "pve-node-9.0/%s:%d:c:%d:1.25:%d:%v:0.0625:%d:%d:%d:%d:%d:%d:111000:222000:%d:%d%s\n",
			h.Name, c.uptime(h), at, h.CPUs, h.CPU, h.Memory, h.MemoryUsed, 8*GiB, GiB, rootSize, rootSize/5,
			h.Memory-h.MemoryUsed, h.arc(), strings.Repeat(fmt.Sprint(":", h.Pressure), 5))
		for _, s := range c.Storages {
			if s.enabledOn(h.Name) && !slices.Contains(s.InactiveOn, h.Name) {
				f.printf(".rrd", "pve-storage-9.0/%s/%s:%d:%d:%d\n", h.Name, s.Name, at, s.Total, s.Used)
			}
		}
	}
	f.printf("corosync.conf", "}\ntotem {\n  cluster_name: %s\n  config_version: 3\n}\n", c.Name)
	if c.QDevice != "" {
		f.printf("corosync.conf", "quorum {\n  device {\n    model: net\n    net {\n      algorithm: ffsplit\n    }\n    votes: 1\n  }\n}\n")
	}
	if c.Name == "" {
		delete(f, "corosync.conf")
	} else if !c.Hosts[0].NoCorosync {
		members["cluster"], members["nodelist"] = object{"name": c.Name, "version": 3, "nodes": len(c.Hosts), "quorate": digit(!c.NoQuorum && !c.Hosts[0].isolated())}, list
	}
	f.json(".members", members)
}

func (c *Cluster) writeGuests(f files) {
	ids, pools := object{}, map[string][]string{}
	for i := range c.Guests {
		g := &c.Guests[i]
		name := fmt.Sprintf("nodes/%s/%s/%d.conf", g.Host, strings.Replace(g.kind(), "qemu", "qemu-server", 1), g.VMID)
		f.printf(name, "%s", g.configFile())
		ids[fmt.Sprint(g.VMID)] = object{"node": g.Host, "type": g.kind(), "version": crc32.ChecksumIEEE(f[name].Data)}
		if h := c.Host(g.Host); !h.Silent {
			f.printf(".rrd", "pve-vm-9.0/%d:%s\n", g.VMID, g.rrd(c.sampled(h), c.uptime(h)-60))
		}
		if g.Pool != "" {
			pools[g.Pool] = append(pools[g.Pool], fmt.Sprint(g.VMID))
		}
		if g.HA != "" {
			f.section("ha/resources.cfg", strings.Replace(g.sid(), ":", ": ", 1), object{"state": g.HA}.with(g.HAConfig))
		}
	}
	f.json(".vmlist", object{"version": 1, "ids": ids})
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		f.printf("user.cfg", "pool:%s::%s::\n", pool, strings.Join(pools[pool], ","))
	}
}

// configFile returns the guest's config with its snapshots.
func (g *Guest) configFile() []byte {
	const name = "config"
	f := files{}
	f.settings(name, "%s: %v\n", g.config())
	for n := range g.Snapshots {
		f.printf(name, "\n[snap%d]\n", n)
		f.settings(name, "%s: %v\n", g.snapshotConfig(n))
	}
	return f[name].Data
}

// digest is what the API gives with a guest's config and with its list of snapshots.
func (g *Guest) digest() string { return fmt.Sprintf("%x", sha1.Sum(g.configFile())) }

func (g *Guest) rrd(at, uptime int64) string {
	if g.stopped() {
		return fmt.Sprintf("0:%s:stopped:%d:%d:%v:U:%d:U:%d:0%s", g.Name, digit(g.Template), at, g.CPUs, g.Memory, diskSize, strings.Repeat(":U", 11))
	}
	traffic, onHost := "U:U:U:U", "U"
	if g.Traffic != 0 {
		traffic = fmt.Sprintf("%d:%d:%d:%d", g.Traffic, 2*g.Traffic, 3*g.Traffic, 4*g.Traffic)
	}
	if g.kind() == "qemu" {
		onHost = fmt.Sprint(g.MemoryUsed + GiB/8)
	}
	return fmt.Sprintf("%d:%s:%s:0:%d:%v:%v:%d:%d:%d:%d:%s:%s%s", uptime, g.Name, g.state(), at,
		g.CPUs, g.CPU, g.Memory, g.MemoryUsed, diskSize, g.diskUsed(), traffic, onHost, strings.Repeat(fmt.Sprint(":", g.Pressure), 6))
}

// Write puts the files in dir, each in one step, over any that are there. It returns dir.
func (c *Cluster) Write(t testing.TB, dir string) string {
	t.Helper()
	all := c.Files()
	// In reverse, a moved guest's config is there before .vmlist says so.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		writeFile(t, dir, name, all[name].Data)
	}
	return dir
}

func writeFile(t testing.TB, dir, name string, data []byte) {
	t.Helper()
	path := filepath.Join(dir, name)
	err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", data, 0o644), os.Rename(path+".new", path))
	if err != nil {
		t.Fatal(err)
	}
}
