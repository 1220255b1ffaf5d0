package api

import (
	"cmp"
	"context"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func moveParts() table {
	return table{cluster: []declaration[proxmox.Facts]{storageConfigPart()}}
}

func storageConfigPart() *clusterPart[map[string]proxmox.StorageConfig] {
	return &clusterPart[map[string]proxmox.StorageConfig]{
		Name: proxmox.PartStorageConfig, Optional: true, Every: time.Minute,
		Fetch: getStorageConfigs,
		Apply: func(f *proxmox.Facts, configs map[string]proxmox.StorageConfig) { f.StorageConfigs = configs },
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
