package api

import (
	"context"
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// resources is /cluster/resources laid over the status of the same endpoint.
type resources struct {
	facts   *proxmox.Facts
	now     maybe.Float
	hosts   map[string]int // index in facts.Hosts
	hasHost bool
}

type resourceRow struct {
	Type       loose.Text   `json:"type"`
	Host       loose.Text   `json:"node"`
	Status     loose.Text   `json:"status"`
	VMID       loose.Number `json:"vmid"`
	Name       loose.Text   `json:"name"`
	Template   loose.Number `json:"template"`
	Pool       loose.Text   `json:"pool"`
	Tags       loose.Text   `json:"tags"`
	Lock       loose.Text   `json:"lock"`
	Uptime     loose.Number `json:"uptime"`
	MaxCPU     loose.Number `json:"maxcpu"`
	CPU        loose.Number `json:"cpu"`
	MaxMem     loose.Number `json:"maxmem"`
	Mem        loose.Number `json:"mem"`
	MemHost    loose.Number `json:"memhost"`
	MaxDisk    loose.Number `json:"maxdisk"`
	Disk       loose.Number `json:"disk"`
	NetIn      loose.Number `json:"netin"`
	NetOut     loose.Number `json:"netout"`
	DiskRead   loose.Number `json:"diskread"`
	DiskWrite  loose.Number `json:"diskwrite"`
	Storage    loose.Text   `json:"storage"`
	PluginType loose.Text   `json:"plugintype"`
	Content    loose.Text   `json:"content"`
	Shared     loose.Number `json:"shared"`
}

func (r *reader) getResources(ctx context.Context, q request, status *proxmox.Cluster) (*proxmox.Facts, error) {
	res := &resources{
		facts: &proxmox.Facts{Cluster: *status, SampleMarks: map[string]float64{}},
		now:   maybe.Of(float64(r.options.Now().Unix())),
		hosts: map[string]int{},
	}
	for i := range status.Hosts {
		res.hosts[status.Hosts[i].Name] = i
	}
	r.mu.Lock()
	res.facts.Guests = make([]proxmox.Guest, 0, len(r.guests)+16)
	r.mu.Unlock()
	const path = "/cluster/resources"
	if err := getRows(ctx, q, path, res.take); err != nil {
		return nil, err
	}
	// Even a token with no permission sees the hosts.
	if !res.hasHost {
		return nil, health.Errorf(health.Malformed, "check pve-cluster on that host, and "+fixURL, "GET %s: the reply lists no host", q.target(path))
	}
	return res.facts, nil
}

func (res *resources) take(row *resourceRow) error {
	f := res.facts
	if !slices.Contains([]string{proxmox.QEMU, proxmox.LXC, "storage", "node"}, string(row.Type)) {
		return nil
	}
	switch {
	case row.Host == "":
		return fmt.Errorf("a %s row names no host", row.Type)
	case len(f.Hosts) > maxHosts:
		return tooMany(maxHosts, "hosts")
	case max(len(f.Guests), len(f.Storages)) > maxObjects:
		return tooMany(maxObjects, "guests or storages")
	case row.Type == "node":
		res.takeHost(row)
	case row.Type == "storage" && row.Storage == "":
		return fmt.Errorf("a storage on %.64s has no name", row.Host)
	case row.Type == "storage":
		f.Storages = append(f.Storages, row.storage())
	case row.VMID.Int() <= 0:
		return fmt.Errorf("a guest on %.64s has no VMID", row.Host)
	default:
		f.Guests = append(f.Guests, row.guest(res.now))
	}
	return nil
}

func (res *resources) takeHost(row *resourceRow) {
	i, listed := res.hosts[string(row.Host)]
	if !listed {
		host := proxmox.Host{Name: string(row.Host), State: proxmox.Unknown}
		if row.Status == proxmox.Online || row.Status == proxmox.Offline {
			host.State = string(row.Status)
		}
		i, res.hosts[host.Name] = len(res.facts.Hosts), len(res.facts.Hosts)
		res.facts.Hosts = append(res.facts.Hosts, host)
	}
	res.facts.Hosts[i].Stats.Usage = row.usage(res.now)
	res.hasHost = true
	if !row.MaxCPU.True() {
		res.facts.Hosts[i].Stats = proxmox.HostStats{}
	}
	// The reply has no sample time, but the uptime moves with each sample.
	if row.Uptime.True() {
		res.facts.SampleMarks[string(row.Host)] = row.Uptime.Value()
	}
}

// usage reads the fields that hosts and guests share. The API turns undefined
// into 0, so a 0 counts as unknown wherever it would mislead: as a counter it
// would look like a reset.
func (row *resourceRow) usage(now maybe.Float) proxmox.Usage {
	return proxmox.Usage{
		Uptime:      row.Uptime.NonZero(),
		Started:     now.Sub(row.Uptime.NonZero()),
		CPUs:        row.MaxCPU.NonZero(),
		CPURatio:    row.CPU.If(row.CPU.True() || row.Mem.True()), // idle is plausible; idle without memory is not
		MemoryTotal: row.MaxMem.NonZero(),
		MemoryUsed:  row.Mem.NonZero(),
		DiskTotal:   row.MaxDisk.Float,
		DiskUsed:    row.Disk.NonZero(),
		NetReceived: row.NetIn.NonZero(),
		NetSent:     row.NetOut.NonZero(),
	}
}

func (row *resourceRow) guest(now maybe.Float) proxmox.Guest {
	return proxmox.Guest{
		VMID: row.VMID.Int(), Kind: string(row.Type), Host: string(row.Host), Name: string(row.Name), State: string(row.Status),
		Template: row.Template.True(), Pool: string(row.Pool), Tags: string(row.Tags), Lock: string(row.Lock),
		Stats: proxmox.GuestStats{
			Usage:        row.usage(now),
			MemoryOnHost: row.MemHost.NonZero(),
			DiskRead:     row.DiskRead.NonZero(),
			DiskWritten:  row.DiskWrite.NonZero(),
		},
	}
}

func (row *resourceRow) storage() proxmox.Storage {
	active := row.Status == "available"
	return proxmox.Storage{
		Host: string(row.Host), Name: string(row.Storage), Kind: string(row.PluginType), Content: proxmox.ParseList(string(row.Content)),
		Shared: maybe.Is(row.Shared.True()), Active: maybe.Is(active),
		Total: row.MaxDisk.If(active), Used: row.Disk.If(active),
	}
}
