package sources

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/dump"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/kube/watch"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/api"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
)

// configured are the sources of one config.
type configured struct {
	proxmox    []*proxmoxSource
	kubernetes []*kubeSource
	overrides  []placement.Override
}

type source interface {
	Run(context.Context)
	Progress() health.Progress
}

type runner struct {
	source source
	stop   context.CancelFunc // nil until it is started
}

type proxmoxReader interface {
	source
	Snapshot(context.Context) *proxmox.Snapshot
	Known() *proxmox.Snapshot
}

type proxmoxSource struct {
	runner
	config config.Proxmox
	access api.Access // zero for a folder
	reader proxmoxReader
}

type kubeReader interface {
	source
	Snapshot(context.Context) *kube.Snapshot
	NodeRecords() []*kube.NodeRecord
}

type kubeSource struct {
	runner
	config config.Kubernetes
	reader kubeReader
}

func (s *configured) runners() []*runner {
	var runners []*runner
	for _, p := range s.proxmox {
		runners = append(runners, &p.runner)
	}
	for _, k := range s.kubernetes {
		runners = append(runners, &k.runner)
	}
	return runners
}

// build takes from old the sources that have not changed. It leaves out a kind
// of source that no collector needs.
func (s *Set) build(c *config.Config, old *configured) (*configured, error) {
	next := &configured{}
	for _, settings := range c.Proxmox {
		if len(s.options.Needs.Proxmox) == 0 {
			break
		}
		if i := slices.IndexFunc(old.proxmox, func(p *proxmoxSource) bool { return reflect.DeepEqual(p.config, settings) }); i >= 0 {
			next.proxmox = append(next.proxmox, old.proxmox[i])
			continue
		}
		p, err := s.newProxmox(settings)
		if err != nil {
			return nil, err
		}
		next.proxmox = append(next.proxmox, p)
	}
	for _, settings := range c.Kubernetes {
		if len(s.options.Needs.Kubernetes) == 0 {
			break
		}
		settings.Name = cmp.Or(settings.Name, config.DefaultKubernetesName)
		for _, o := range settings.Overrides {
			next.overrides = append(next.overrides, placement.Override{KubeCluster: settings.Name, Node: o.Node, PVECluster: o.PVECluster, VMID: int(o.VMID)})
		}
		settings.Overrides = nil // they change no watch
		if i := slices.IndexFunc(old.kubernetes, func(k *kubeSource) bool { return reflect.DeepEqual(k.config, settings) }); i >= 0 {
			next.kubernetes = append(next.kubernetes, old.kubernetes[i])
			continue
		}
		k, err := s.newKubernetes(settings)
		if err != nil {
			return nil, fmt.Errorf("kubernetes source %q: %w", settings.Name, err)
		}
		next.kubernetes = append(next.kubernetes, k)
	}
	return next, nil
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
		Logger: s.options.Logger.With("source", "proxmox", "cluster", cmp.Or(c.Name, logName)), Now: s.options.Now,
	}
	p := &proxmoxSource{config: c}
	if len(urls) == 0 {
		p.reader = pmxcfs.New(folder(c), options)
	} else {
		if c.TokenFile == "" && c.Token == "" {
			return nil, fmt.Errorf("the Proxmox API at %s needs a token: give --proxmox.token-file (token_file in the config file), or set %s", logName, api.TokenVariable)
		}
		p.access = api.Access{URLs: urls, Token: c.Token, TokenFile: c.TokenFile, CAFile: c.CAFile, ServerName: c.ServerName, InsecureSkipVerify: c.InsecureSkipVerify}
		if p.reader, err = api.New(p.access, options, s.likely); err != nil {
			return nil, err
		}
	}
	p.source = p.reader
	return p, nil
}

func folder(c config.Proxmox) pmxcfs.Folder {
	f := pmxcfs.Folder{FS: c.FS, Path: c.Dir}
	if f.FS == nil {
		f.FS = os.DirFS(c.Dir)
	}
	if filepath.Clean(c.Dir) == pmxcfs.MountPoint {
		f.State = os.DirFS(pmxcfs.StateDir)
	}
	return f
}

// likely tells an API reader which guests to look up first.
func (s *Set) likely() func(*proxmox.Guest) bool {
	current := s.current.Load()
	var nodes []*kube.NodeRecord
	for _, k := range current.kubernetes {
		nodes = append(nodes, k.reader.NodeRecords()...)
	}
	return placement.Likely(nodes, current.overrides)
}

func (s *Set) newKubernetes(c config.Kubernetes) (*kubeSource, error) {
	options := store.Options{
		Name: c.Name, Parts: s.options.Needs.Kubernetes, Detail: s.options.NodeDetail,
		Logger: s.options.Logger.With("source", "kubernetes", "cluster", c.Name), Now: s.options.Now,
	}
	k := &kubeSource{config: c}
	if len(c.Dumps) > 0 {
		paths := make([]dump.Path, len(c.Dumps))
		for i, path := range c.Dumps {
			paths[i] = dump.Path{FS: c.FS, Name: path, Path: path}
			if c.FS == nil {
				paths[i] = dump.OSPath(path)
			}
		}
		k.reader = dump.New(paths, options)
	} else {
		access := watch.Access{InCluster: c.InCluster, Kubeconfig: c.Kubeconfig, Context: c.Context}
		var err error
		if k.reader, err = watch.New(access, c.MaxStaleness.Or(config.DefaultMaxStaleness), options); err != nil {
			return nil, err
		}
	}
	k.source = k.reader
	return k, nil
}
