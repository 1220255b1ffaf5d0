package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// getCephLayout decodes each list whole. One that lacked a bad row would give a wrong yes.
func getCephLayout(ctx context.Context, q request, hasCephFS bool) (*proxmox.CephLayout, error) {
	steps := []func(context.Context, request, *proxmox.CephLayout) error{getOSDs, getMonitors, getCephPools}
	if hasCephFS {
		steps = append(steps, getMetadataServers)
	}
	layout := &proxmox.CephLayout{}
	for _, step := range steps {
		if err := step(ctx, q, layout); err != nil {
			return nil, err
		}
	}
	return layout, nil
}

// member returns the cluster's name for a host that Ceph names, or "" if it is none of its hosts.
func (q request) member(name loose.Text) string {
	short, _, _ := strings.Cut(string(name), ".")
	if q.cluster.Host(short) == nil {
		return ""
	}
	return short
}

type crushRow struct {
	ID       loose.Number `json:"id"`
	Name     loose.Text   `json:"name"`
	Type     loose.Text   `json:"type"`
	Children []crushRow   `json:"children"`

	Host   loose.Text   `json:"host"` // the name of its bucket
	Class  loose.Text   `json:"device_class"`
	Status loose.Text   `json:"status"`
	In     loose.Number `json:"in"`
	Weight loose.Number `json:"crush_weight"`
}

func getOSDs(ctx context.Context, q request, layout *proxmox.CephLayout) error {
	path := q.hostPath("/ceph/osd")
	tree, err := getObject[struct {
		Root  crushRow   `json:"root"`
		Flags loose.Text `json:"flags"`
	}](ctx, q.endpoint, path)
	if err != nil {
		return err
	}
	if len(tree.Root.Children) == 0 {
		return q.explain(q.target(path), notTheAPI())
	}
	osds := map[int]*proxmox.OSD{} // one can be in several buckets
	layout.Roots = q.crushItems(tree.Root.Children, osds)
	layout.Flags = proxmox.ParseList(string(tree.Flags))
	layout.OSDs = slices.SortedFunc(maps.Values(osds), func(a, b *proxmox.OSD) int { return cmp.Compare(a.ID, b.ID) })

	// A bucket need not have its host's name, as with pve1-ssd, nor hold only that host's OSDs.
	metadata, err := getObject[struct {
		OSDs []struct {
			ID   loose.Number `json:"id"`
			Host loose.Text   `json:"hostname"`
		} `json:"osd"`
	}](ctx, q.endpoint, "/cluster/ceph/metadata")
	if refusedWith(err, "binary not installed") { // only the endpoint's own host answers it
		return nil
	}
	for _, row := range metadata.OSDs {
		if osd := osds[row.ID.Int()]; osd != nil && row.ID.Known() {
			osd.Host = cmp.Or(q.member(row.Host), osd.Host)
		}
	}
	return err
}

func (q request) crushItems(rows []crushRow, osds map[int]*proxmox.OSD) []*proxmox.CrushItem {
	var items []*proxmox.CrushItem
	for _, row := range rows {
		item := &proxmox.CrushItem{Name: string(row.Name), Type: string(row.Type), Children: q.crushItems(row.Children, osds)}
		if id := row.ID.Int(); row.ID.Known() && id >= 0 { // buckets have negative IDs
			zero := func(n loose.Number) bool { return n.Known() && n.Value() == 0 }
			osds[id] = cmp.Or(osds[id], &proxmox.OSD{
				ID: id, Host: q.member(row.Host), Class: string(row.Class), Up: row.Status == "up", Weighted: !zero(row.In) && !zero(row.Weight),
			})
			item.OSD = osds[id]
		}
		items = append(items, item)
	}
	return items
}

// cephDaemonRow is a monitor or a metadata server. Proxmox also lists those that
// are only left over in ceph.conf.
type cephDaemonRow struct {
	Name       loose.Text   `json:"name"`
	Host       loose.Text   `json:"host"`
	Rank       loose.Number `json:"rank"`
	Quorum     loose.Number `json:"quorum"`
	State      loose.Text   `json:"state"`
	Filesystem loose.Text   `json:"fs_name"`
}

func getCephDaemons(ctx context.Context, q request, path string) ([]cephDaemonRow, error) {
	rows, err := getObject[[]cephDaemonRow](ctx, q.endpoint, path)
	slices.SortFunc(rows, func(a, b cephDaemonRow) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(rows, func(row cephDaemonRow) bool { return !row.Rank.Known() }), err
}

func getMonitors(ctx context.Context, q request, layout *proxmox.CephLayout) error {
	path := q.hostPath("/ceph/mon")
	rows, err := getCephDaemons(ctx, q, path)
	if err == nil && len(rows) == 0 { // Proxmox could not reach them
		return q.explain(q.target(path), errors.New("no monitor is listed"))
	}
	for _, row := range rows {
		layout.Monitors = append(layout.Monitors, proxmox.CephMonitor{Name: string(row.Name), Host: q.member(row.Host), InQuorum: row.Quorum.True()})
	}
	return err
}

func getMetadataServers(ctx context.Context, q request, layout *proxmox.CephLayout) error {
	rows, err := getCephDaemons(ctx, q, q.hostPath("/ceph/mds"))
	for _, row := range rows {
		server := proxmox.CephMetadataServer{Name: string(row.Name), Host: q.member(row.Host), Standby: strings.HasPrefix(string(row.State), "up:standby")}
		if row.Rank.Value() >= 0 {
			server.Serves = fmt.Sprint(row.Filesystem, ":", row.Rank.Int())
		}
		layout.MetadataServers = append(layout.MetadataServers, server)
	}
	return err
}

func getCephPools(ctx context.Context, q request, layout *proxmox.CephLayout) error {
	type poolRow struct {
		Name    loose.Text   `json:"pool_name"`
		Size    loose.Number `json:"size"`
		MinSize loose.Number `json:"min_size"`
		Rule    loose.Text   `json:"crush_rule_name"`
	}
	rows, err := getObject[[]poolRow](ctx, q.endpoint, q.hostPath("/ceph/pool"))
	if unsupported(err) { // before PVE 7.4
		rows, err = getObject[[]poolRow](ctx, q.endpoint, q.hostPath("/ceph/pools"))
	}
	if err != nil {
		return err
	}
	crushMap, err := getObject[string](ctx, q.endpoint, q.hostPath("/ceph/crush"))
	rules := parseCrushRules(crushMap)
	for _, row := range rows {
		pool := proxmox.CephPool{Name: string(row.Name), Size: row.Size.Int(), MinSize: row.MinSize.Int()}
		if pool.Size > 0 && pool.MinSize > 0 {
			pool.Rule = rules[string(row.Rule)]
		}
		layout.Pools = append(layout.Pools, pool)
	}
	return err
}
