// Package demo embeds a sample stack: three hosts, a Kubernetes cluster on them,
// a game fleet and a backup server, with a few of the risks that the exporter is there to show.
package demo

import (
	"embed"
	"io/fs"

	"github.com/pvestack/pvestack_exporter/internal/config"
)

//go:embed all:pve kubernetes
var files embed.FS

// Config returns the demo's sources. An empty name takes the usual default.
func Config(proxmoxName, kubernetesName string) *config.Config {
	pve, _ := fs.Sub(files, "pve") // fails only for an invalid path
	return &config.Config{
		Proxmox:    []config.Proxmox{{Name: proxmoxName, Dir: "demo/pve", FS: pve, Supplements: supplements(), MaxSampleAge: new(config.Duration(0))}},
		Kubernetes: []config.Kubernetes{{Name: kubernetesName, Dumps: config.List{"kubernetes"}, FS: files}},
		PBS:        []config.PBS{{Sample: backupServer}},
	}
}
