// Package config describes the sources to read, and loads them from a YAML file.
package config

import (
	"io/fs"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Defaults that flags and the file share.
const (
	DefaultMaxSampleAge   = 2 * time.Minute
	DefaultMaxStaleness   = 2 * time.Minute
	DefaultKubernetesName = "kubernetes"
	DefaultNoBackupTag    = "no-backup"
	DefaultEssentialTag   = "essential"
	DefaultPlayersKey     = "players"
)

// Config lists the sources.
type Config struct {
	Proxmox    []Proxmox    `yaml:"proxmox"`
	Kubernetes []Kubernetes `yaml:"kubernetes"`
	PBS        []PBS        `yaml:"pbs"`
	// Accept lists the findings and gaps that every answer ignores, as --accept takes them.
	Accept List `yaml:"accept"`
}

// Proxmox is one Proxmox cluster, read from Dir or from URLs.
type Proxmox struct {
	Name               string    `yaml:"name"`
	Dir                string    `yaml:"dir"`
	URLs               List      `yaml:"urls"`
	TokenFile          string    `yaml:"token_file"`
	CAFile             string    `yaml:"ca_file"`
	ServerName         string    `yaml:"server_name"`
	Fingerprints       List      `yaml:"fingerprints"`
	InsecureSkipVerify bool      `yaml:"insecure_skip_verify"`
	MaxSampleAge       *Duration `yaml:"max_sample_age"`
	NoBackupTag        string    `yaml:"no_backup_tag"`
	EssentialTag       string    `yaml:"essential_tag"`

	Token       string               `yaml:"-"` // from the environment; used without a TokenFile
	FS          fs.FS                `yaml:"-"` // stands in for the folder at Dir
	Supplements []proxmox.Supplement `yaml:"-"` // parts that the folder lacks
}

// PBS is one Proxmox Backup Server.
type PBS struct {
	Name        string `yaml:"name"`
	URL         string `yaml:"url"`
	TokenFile   string `yaml:"token_file"`
	Fingerprint string `yaml:"fingerprint"`
	CAFile      string `yaml:"ca_file"`

	Token  string                            `yaml:"-"` // from the environment; used without a TokenFile
	Sample func(now time.Time) *pbs.Snapshot `yaml:"-"` // stands in for the server at URL
}

// Kubernetes is one Kubernetes cluster, live or read from Dumps.
type Kubernetes struct {
	Name         string     `yaml:"name"`
	Kubeconfig   string     `yaml:"kubeconfig"`
	Context      string     `yaml:"context"`
	InCluster    bool       `yaml:"in_cluster"`
	Dumps        List       `yaml:"dumps"`
	MaxStaleness *Duration  `yaml:"max_staleness"`
	NodeLabels   List       `yaml:"node_labels"`
	PlayersKey   string     `yaml:"players_key"`
	Overrides    []Override `yaml:"overrides"`

	FS fs.FS `yaml:"-"` // holds the Dumps in place of the file system
}

// Override ties a node to a guest, or to the host that it is, by hand.
type Override struct {
	Node       string `yaml:"node"`
	PVECluster string `yaml:"pve_cluster"`
	VMID       VMID   `yaml:"vmid"`
	PVEHost    string `yaml:"pve_host"`
}
