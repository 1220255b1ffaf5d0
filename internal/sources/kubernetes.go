package sources

import (
	"cmp"
	"context"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/dump"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/kube/watch"
)

type kubeReader interface {
	runnable
	Snapshot(context.Context) *kube.Snapshot
	NodeRecords() []*kube.NodeRecord
}

type kubeSource struct {
	runner
	config config.Kubernetes
	parts  []string
	reader kubeReader
}

func (s *Set) newKubernetes(c config.Kubernetes, parts []string) (*kubeSource, error) {
	options := store.Options{
		Name: c.Name, Parts: parts, NodeLabels: c.NodeLabels, PlayersKey: cmp.Or(c.PlayersKey, config.DefaultPlayersKey), Detail: s.options.NodeDetail,
		Logger: s.options.Logger.With("source", "kubernetes", "cluster", c.Name), Now: s.options.Now,
	}
	k := &kubeSource{config: c, parts: parts}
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
		reader, err := watch.New(access, c.MaxStaleness.Or(config.DefaultMaxStaleness), options)
		if err != nil {
			return nil, err
		}
		k.reader = reader
	}
	k.source = k.reader
	return k, nil
}
