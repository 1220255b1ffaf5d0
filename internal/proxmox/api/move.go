package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func moveParts() table {
	return table{
		cluster: []declaration[proxmox.Facts]{storageConfigPart(), haRulesPart(), mappingsPart()},
		host:    []declaration[proxmox.Host]{cpuPart(), bridgesPart()},
	}
}

func storageConfigPart() *clusterPart[map[string]proxmox.StorageConfig] {
	return &clusterPart[map[string]proxmox.StorageConfig]{
		Name: proxmox.PartStorageConfig, Optional: true, Every: time.Minute,
		Unlocks: true, // it says which namespaces of a backup server are listed
		Fetch:   getStorageConfigs,
		Apply:   func(f *proxmox.Facts, configs map[string]proxmox.StorageConfig) { f.StorageConfigs = configs },
	}
}

func getStorageConfigs(ctx context.Context, q request, _ map[string]proxmox.StorageConfig) (map[string]proxmox.StorageConfig, error) {
	configs := map[string]proxmox.StorageConfig{}
	err := getSettings(ctx, q, "/storage", func(s map[string]string) error {
		configs[s["storage"]] = proxmox.NewStorageConfig(s["type"], s["storage"], s)
		return nil
	})
	// Every cluster has the storage local, so an empty list is one that Proxmox has filtered.
	return configs, cmp.Or(err, q.lacks(len(configs) > 0, "Datastore.Audit", "storages"))
}

// getSettings is getRows for the entries of a section file.
func getSettings(ctx context.Context, q request, path string, take func(map[string]string) error) error {
	return getRows(ctx, q, path, func(row *map[string]loose.Text) error {
		settings := make(map[string]string, len(*row))
		for key, value := range *row {
			settings[key] = string(value)
		}
		return take(settings)
	})
}

func haRulesPart() *clusterPart[*proxmox.HARules] {
	return &clusterPart[*proxmox.HARules]{
		Name: proxmox.PartHARules, Optional: true, Every: time.Minute,
		When:  func(c *proxmox.Cluster, _ *proxmox.Facts) bool { return c.HA != nil && c.HA.Resources > 0 },
		Fetch: getHARules,
		Apply: func(f *proxmox.Facts, rules *proxmox.HARules) { f.HARules = rules },
	}
}

type optionsReply struct {
	CRS struct {
		Scheduler loose.Text `json:"ha"`
	} `json:"crs"`
	HA struct {
		ShutdownPolicy loose.Text `json:"shutdown_policy"`
	} `json:"ha"`
}

func getHARules(ctx context.Context, q request, _ *proxmox.HARules) (*proxmox.HARules, error) {
	options, err := getObject[optionsReply](ctx, q.endpoint, "/cluster/options")
	if err != nil {
		return nil, err
	}
	rules := &proxmox.HARules{Scheduler: string(options.CRS.Scheduler), ShutdownPolicy: string(options.HA.ShutdownPolicy)}
	err = getSettings(ctx, q, "/cluster/ha/rules", func(s map[string]string) error { return rules.Add(s["type"], s["rule"], s) })
	if err != nil && !unsupported(err) { // rules came with PVE 9
		return nil, err
	}
	if !slices.ContainsFunc(q.cluster.Guests, func(g proxmox.Guest) bool { return g.HAGroup != "" }) {
		return rules, nil
	}
	err = getSettings(ctx, q, "/cluster/ha/groups", func(s map[string]string) error { return rules.Add("group", s["group"], s) })
	// PVE 9 answers with an error where there is no group.
	if err != nil && !strings.Contains(err.Error(), "migrated to rules") {
		return nil, err
	}
	return rules, nil
}

func hasPeers[O any](c *proxmox.Cluster, _ *O) bool { return len(c.Hosts) > 1 }

type mappings = map[proxmox.MappingID]proxmox.Mapping

func mappingsPart() *clusterPart[mappings] {
	return &clusterPart[mappings]{
		Name: proxmox.PartMappings, Optional: true, Every: 5 * time.Minute, When: hasPeers[proxmox.Facts],
		Fetch: getMappings,
		Apply: func(f *proxmox.Facts, m mappings) { f.Mappings = m },
	}
}

type mappingRow struct {
	ID      loose.Text   `json:"id"`
	Entries []string     `json:"map"`
	Live    loose.Number `json:"live-migration-capable"`
}

func getMappings(ctx context.Context, q request, _ mappings) (mappings, error) {
	all := mappings{}
	for _, kind := range []proxmox.DeviceKind{proxmox.PCI, proxmox.USB, proxmox.Directory} {
		err := getRows(ctx, q, "/cluster/mapping/"+string(kind), func(row *mappingRow) error {
			m := proxmox.Mapping{Live: row.Live.True()}
			for _, entry := range row.Entries {
				m.Add(entry)
			}
			all[proxmox.MappingID{Kind: kind, Name: string(row.ID)}] = m
			return nil
		})
		// Devices came with PVE 8, and directories with 8.4.
		if err != nil && (kind != proxmox.Directory || !unsupported(err)) {
			return nil, err
		}
	}
	return all, nil
}

func cpuPart() *hostPart[*proxmox.HostCPU] {
	return &hostPart[*proxmox.HostCPU]{
		Name: proxmox.PartHardware, Optional: true, Every: 10 * time.Minute, When: hasPeers[proxmox.Host],
		Fetch: getCPU,
		Apply: func(h *proxmox.Host, cpu *proxmox.HostCPU) { h.CPU = cpu },
	}
}

func getCPU(ctx context.Context, q request, _ *proxmox.HostCPU) (*proxmox.HostCPU, error) {
	status, err := getObject[struct {
		CPU struct {
			Model  loose.Text `json:"model"`
			Vendor loose.Text `json:"vendor"`
			Flags  loose.Text `json:"flags"`
		} `json:"cpuinfo"`
	}](ctx, q.endpoint, q.hostPath("/status"))
	cpu := status.CPU
	if err != nil || cpu.Flags == "" {
		return nil, cmp.Or(err, errUnsupported)
	}
	return &proxmox.HostCPU{Model: string(cpu.Model), Vendor: string(cpu.Vendor), Flags: proxmox.ParseList(string(cpu.Flags))}, nil
}

func bridgesPart() *hostPart[[]string] {
	return &hostPart[[]string]{
		Name: proxmox.PartHardware, Optional: true, Every: 5 * time.Minute, When: hasPeers[proxmox.Host],
		Fetch: getBridges,
		Apply: func(h *proxmox.Host, bridges []string) { h.Bridges = bridges },
	}
}

type interfaceRow struct {
	Name loose.Text `json:"iface"`
}

func getBridges(ctx context.Context, q request, _ []string) ([]string, error) {
	bridges := []string{}
	err := getRows(ctx, q, q.hostPath("/network?type=any_bridge"), func(row *interfaceRow) error {
		bridges = append(bridges, string(row.Name))
		return nil
	})
	slices.Sort(bridges)
	return bridges, err
}
