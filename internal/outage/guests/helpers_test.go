package guests_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const gib = pvetest.GiB

type keys = map[string]string

// readFiles reads a cluster with the real reader, from its files and some more.
func readFiles(t testing.TB, c *pvetest.Cluster, more map[string]string) *proxmox.Cluster {
	t.Helper()
	files := c.Files()
	for name, text := range more {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	pve, log := readFolder(t, files)
	if strings.Contains(log, "WARN") {
		t.Fatal(log)
	}
	return pve
}

// readFolder also returns the log.
func readFolder(t testing.TB, folder fs.FS) (*proxmox.Cluster, string) {
	t.Helper()
	var log strings.Builder
	options := proxmox.Options{Parts: parts(), Logger: slog.New(slog.NewTextHandler(&log, nil)), Now: time.Now}
	snapshot := pmxcfs.New(pmxcfs.Folder{FS: folder}, options).Snapshot(t.Context())
	if snapshot.Cluster == nil {
		t.Fatal(log.String())
	}
	return snapshot.Cluster, log.String()
}

// readAPI reads a cluster with the real reader, from a test server.
func readAPI(t *testing.T, server *pvetest.Server) *proxmox.Cluster {
	t.Helper()
	set := sources.New(sources.Options{Needs: stack.Needs{Proxmox: parts()}, Logger: slog.New(slog.DiscardHandler), Now: time.Now})
	if err := set.Apply(t.Context(), stacktest.API(server, "a")); err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if !set.Await(ctx, func(health.Progress) {}) {
		t.Fatal("still loading")
	}
	return set.Snapshot(ctx, stack.Needs{Proxmox: parts()}).Proxmox[0].Cluster
}

// hosts returns a cluster of idle hosts with 64 GiB each.
func hosts(names ...string) *pvetest.Cluster {
	c := &pvetest.Cluster{Name: "lab", Storages: []pvetest.Storage{
		{Name: "local", Kind: "dir", Content: "iso", Total: 100 * gib},
		{Name: "zfs", Kind: "zfspool", Content: "images,rootdir", Total: 100 * gib},
		{Name: "ceph", Kind: "rbd", Content: "images,rootdir", Shared: true, Total: 1000 * gib},
	}}
	for _, name := range names {
		c.Hosts = append(c.Hosts, pvetest.Host{Name: name, CPUs: 16, Memory: 64 * gib, MemoryUsed: gib})
	}
	return c
}

// vm returns a running VM with 8 GiB on shared storage. The keys come in pairs with their values.
func vm(vmid int, host string, config ...string) pvetest.Guest {
	g := pvetest.Guest{VMID: vmid, Host: host, CPUs: 2, Memory: 8 * gib, Config: keys{"scsi0": fmt.Sprintf("ceph:vm-%d-disk-0,size=32G", vmid)}}
	for pair := range slices.Chunk(config, 2) {
		g.Config[pair[0]] = pair[1]
	}
	return g
}

func container(vmid int, host string, config ...string) pvetest.Guest {
	g := vm(vmid, host, config...)
	g.Kind, g.Config["rootfs"] = "lxc", g.Config["scsi0"]
	delete(g.Config, "scsi0")
	return g
}

func ha(g pvetest.Guest) pvetest.Guest {
	g.HA = "started"
	return g
}

func sized(size int64, g pvetest.Guest) pvetest.Guest {
	g.Memory = size * gib
	return g
}

func strict(nodes string) pvetest.HARule {
	return pvetest.HARule{Kind: "node-affinity", ID: "pin", Settings: keys{"resources": "vm:100", "nodes": nodes, "strict": "1"}}
}

func affinity(sign, resources string) pvetest.HARule {
	return pvetest.HARule{Kind: "resource-affinity", ID: sign, Settings: keys{"resources": resources, "affinity": sign}}
}

// summary writes an outcome as "100 migrates b; 101 stops device; not checked bridges".
func summary(o *guests.Outcome) string {
	var parts []string
	for _, r := range o.Results {
		parts = append(parts, brief(r))
	}
	for _, r := range o.Others {
		parts = append(parts, "also "+brief(r))
	}
	for _, full := range o.Overfilled {
		parts = append(parts, fmt.Sprintf("%s lacks %v GiB", full.Host.Name, full.Short/gib))
	}
	if len(o.NotChecked) > 0 {
		parts = append(parts, "not checked "+strings.Join(o.NotChecked, " "))
	}
	return strings.Join(parts, "; ")
}

func brief(r guests.Result) string {
	return strings.Join(strings.Fields(fmt.Sprint(r.Guest.VMID, " ", r.Fate, " ", r.Reason, " ", r.Target, " ", strings.Join(r.Targets, "|"))), " ")
}

func parts() []string {
	return []string{
		proxmox.PartStatus, proxmox.PartStorage, proxmox.PartConfig, proxmox.PartSnapshots, proxmox.PartHA, proxmox.PartHARules,
		proxmox.PartStorageConfig, proxmox.PartMappings, proxmox.PartHardware, proxmox.PartReplication, proxmox.PartVersion,
	}
}

// command returns the one that takes a guest which moves to a host, or "" if it stays.
func command(r guests.Result, to string) string {
	if !r.Moves() {
		return ""
	}
	return shell.MigrationCommand(plan.Migrate{Guest: plan.Guest{Guest: r.Guest}, To: to, ThroughHA: r.HA, LocalDisks: r.LocalDisks})
}

// why says what keeps a guest from moving, and what would clear that. It is empty for one that moves.
func why(r guests.Result) string {
	if r.Obstacle == nil {
		return ""
	}
	clause, remedy := check.Why(&proxmox.Snapshot{}, &r)
	return fmt.Sprintf("%s. %s", clause, remedy)
}
