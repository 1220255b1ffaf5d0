package sources

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/api"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
)

type proxmoxSource struct {
	runner
	config config.Proxmox
	access api.Access // zero for a folder
	reader *source.Source
}

func (s *Set) newProxmox(c config.Proxmox) (*proxmoxSource, error) {
	urls, err := c.Endpoints()
	if err != nil {
		return nil, err
	}
	logName := c.Dir
	if len(urls) > 0 {
		logName = urls[0].Hostname()
	}
	options := proxmox.Options{
		Name: c.Name, MaxSampleAge: c.MaxSampleAge.Or(config.DefaultMaxSampleAge), Parts: s.options.Needs.Proxmox,
		NoBackupTag: cmp.Or(c.NoBackupTag, config.DefaultNoBackupTag), EssentialTag: cmp.Or(c.EssentialTag, config.DefaultEssentialTag),
		Logger: s.options.Logger.With("source", "proxmox", "cluster", cmp.Or(c.Name, logName)), Now: s.options.Now,
	}
	p := &proxmoxSource{config: c}
	if len(urls) == 0 {
		p.reader = pmxcfs.New(folder(c), options)
	} else {
		if c.TokenFile == "" && c.Token == "" {
			return nil, fmt.Errorf("the Proxmox API at %s needs a token: give --proxmox.token-file (token_file in the config file), or set %s", logName, api.TokenVariable)
		}
		pins, err := c.Pins()
		if err != nil {
			return nil, err
		}
		p.access = api.Access{
			URLs: urls, Token: c.Token, TokenFile: c.TokenFile,
			CAFile: c.CAFile, ServerName: c.ServerName, InsecureSkipVerify: c.InsecureSkipVerify, Fingerprints: pins,
		}
		p.reader, err = api.New(p.access, options, s.likely)
		if err != nil {
			return nil, err
		}
	}
	p.source = p.reader
	return p, nil
}

func folder(c config.Proxmox) pmxcfs.Folder {
	f := pmxcfs.Folder{FS: c.FS, Path: c.Dir, Supplements: c.Supplements}
	if f.FS == nil {
		f.FS = os.DirFS(c.Dir)
	}
	if filepath.Clean(c.Dir) == pmxcfs.MountPoint {
		f.State = os.DirFS(pmxcfs.StateDir)
	}
	return f
}

// likely tells an API reader which guests to look up first.
func (s *Set) likely(c *proxmox.Cluster) func(*proxmox.Guest) proxmox.Likelihood {
	current := s.current.Load()
	var nodes []*kube.NodeRecord
	for _, k := range current.kubernetes {
		nodes = append(nodes, k.reader.NodeRecords()...)
	}
	return placement.Likely(c, nodes, current.overrides)
}

// ExtendReads lets the Proxmox sources' own reads last until deadline, for a
// command that waits that long.
func (s *Set) ExtendReads(deadline time.Time) {
	for _, p := range s.current.Load().proxmox {
		p.reader.ExtendReads(deadline)
	}
}

// ReadTime returns how long the last good read of the slowest Proxmox source took.
func (s *Set) ReadTime() time.Duration {
	var slowest time.Duration
	for _, p := range s.current.Load().proxmox {
		slowest = max(slowest, p.reader.ReadTime())
	}
	return slowest
}
