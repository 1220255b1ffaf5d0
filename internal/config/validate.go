package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Validate checks what can be checked without opening a file or a connection.
func (c *Config) Validate() error {
	if len(c.Proxmox)+len(c.Kubernetes)+len(c.PBS) == 0 {
		return errors.New("it lists no source; add one under proxmox, kubernetes or pbs")
	}
	names := map[string]bool{}
	for i, p := range c.Proxmox {
		if err := cmp.Or(checkName(p.Name, len(c.Proxmox), names), p.validate()); err != nil {
			return fmt.Errorf("proxmox source %d: %w", i+1, err)
		}
	}
	clear(names)
	for i, k := range c.Kubernetes {
		if err := cmp.Or(checkName(k.Name, len(c.Kubernetes), names), k.validate(), c.checkOverrides(k.Overrides)); err != nil {
			return fmt.Errorf("kubernetes source %d: %w", i+1, err)
		}
	}
	clear(names)
	for i, p := range c.PBS {
		_, _, err := p.Endpoint()
		if err = cmp.Or(checkName(p.Name, len(c.PBS), names), err); err != nil {
			return fmt.Errorf("pbs source %d: %w", i+1, err)
		}
	}
	return nil
}

// checkName keeps two sources from sharing their series.
func checkName(name string, sources int, taken map[string]bool) error {
	switch {
	case name == "" && sources > 1:
		return errors.New("it needs a name, since there are several")
	case taken[name]:
		return fmt.Errorf("the name %q is used twice", name)
	}
	taken[name] = true
	return nil
}

func (p Proxmox) validate() error {
	switch {
	case p.Dir != "" && len(p.URLs) > 0:
		return errors.New("give dir or urls, not both")
	case p.Dir == "" && len(p.URLs) == 0:
		return errors.New("give dir (such as /etc/pve) or urls (such as https://pve1:8006)")
	case p.Dir != "" && (p.TokenFile != "" || p.CAFile != "" || p.ServerName != "" || p.InsecureSkipVerify || len(p.Fingerprints) > 0):
		return errors.New("token_file, ca_file, server_name, fingerprints and insecure_skip_verify go with urls, not with dir")
	}
	_, badURL := p.Endpoints()
	_, badPin := p.Pins()
	return cmp.Or(badURL, badPin)
}

func (k Kubernetes) validate() error {
	ways := 0
	for _, given := range []bool{k.Kubeconfig != "" || k.Context != "", k.InCluster, len(k.Dumps) > 0} {
		if given {
			ways++
		}
	}
	switch {
	case ways != 1:
		return errors.New("give exactly one of: kubeconfig or context, in_cluster, dumps")
	case slices.ContainsFunc(k.NodeLabels, func(key string) bool { return key == "" || strings.ContainsAny(key, ",= ") }):
		return errors.New("a node label must be one key, such as topology.kubernetes.io/zone; list or repeat it for more")
	case slices.Contains(k.Dumps, ""):
		return errors.New("a path in dumps is empty")
	}
	return nil
}

func (c *Config) checkOverrides(overrides []Override) error {
	seen := map[string]bool{}
	for i, o := range overrides {
		// A lone source without a name takes its cluster's, which is not known yet.
		named := slices.ContainsFunc(c.Proxmox, func(p Proxmox) bool { return p.Name == o.PVECluster || p.Name == "" })
		switch {
		case o.Node == "" || (o.VMID == 0) == (o.PVEHost == ""):
			return fmt.Errorf("override %d needs a node and a vmid or, for a node that is a host itself, a pve_host", i+1)
		case seen[o.Node]:
			return fmt.Errorf("node %q has two overrides", o.Node)
		case o.PVECluster == "" && len(c.Proxmox) != 1:
			return fmt.Errorf("the override of node %q needs a pve_cluster, the name of a proxmox source", o.Node)
		case o.PVECluster != "" && !named:
			return fmt.Errorf("the override of node %q names %q, which is no proxmox source", o.Node, o.PVECluster)
		}
		seen[o.Node] = true
	}
	return nil
}
