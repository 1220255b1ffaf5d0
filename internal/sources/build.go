package sources

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/api"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pmxcfs"
)

// configured are the sources of one config.
type configured struct {
	proxmox    []*proxmoxSource
	kubernetes []*kubeSource
	pbs        []*pbsSource
	overrides  []placement.Override
}

type runnable interface {
	Run(context.Context)
	Progress() health.Progress
}

type runner struct {
	source runnable
	stop   context.CancelFunc // nil until it is started
}

func (s *configured) runners() []*runner {
	var runners []*runner
	for _, p := range s.proxmox {
		runners = append(runners, &p.runner)
	}
	for _, k := range s.kubernetes {
		runners = append(runners, &k.runner)
	}
	// These come last, since what they have to list follows from what the Proxmox sources have read.
	for _, p := range s.pbs {
		runners = append(runners, &p.runner)
	}
	return runners
}

// build takes from old the sources that have not changed. It leaves out a kind
// of source that no collector needs.
func (s *Set) build(c *config.Config, old *configured) (*configured, error) {
	servers, err := s.buildPBS(c.PBS, old.pbs)
	if err != nil {
		return nil, err
	}
	next := &configured{pbs: servers}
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
	// Only the loss of a host is simulated, so without Proxmox nothing is kept for it.
	parts := slices.DeleteFunc(slices.Clone(s.options.Needs.Kubernetes), func(part string) bool {
		return len(next.proxmox) == 0 && slices.Contains(kube.SchedulingParts(), part)
	})
	for _, settings := range c.Kubernetes {
		if len(s.options.Needs.Kubernetes) == 0 {
			break
		}
		settings.Name = cmp.Or(settings.Name, config.DefaultKubernetesName)
		for _, o := range settings.Overrides {
			next.overrides = append(next.overrides, placement.Override{KubeCluster: settings.Name, Node: o.Node, PVECluster: o.PVECluster, VMID: int(o.VMID), PVEHost: o.PVEHost})
		}
		settings.Overrides = nil // they change no watch
		if i := slices.IndexFunc(old.kubernetes, func(k *kubeSource) bool { return reflect.DeepEqual(k.config, settings) && slices.Equal(k.parts, parts) }); i >= 0 {
			next.kubernetes = append(next.kubernetes, old.kubernetes[i])
			continue
		}
		k, err := s.newKubernetes(settings, parts)
		if err != nil {
			return nil, fmt.Errorf("kubernetes source %q: %w", settings.Name, err)
		}
		next.kubernetes = append(next.kubernetes, k)
	}
	return next, nil
}

// What the flags need to know of the readers.
const (
	TokenVariable = api.TokenVariable
	MountPoint    = pmxcfs.MountPoint
)
