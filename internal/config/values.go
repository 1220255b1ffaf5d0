package config

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Duration is written as Prometheus writes one: 90s, 2m, 1h30m, 1d.
type Duration time.Duration

// Or returns the duration, or fallback if none was given.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	return time.Duration(*d)
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	value, err := model.ParseDuration(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %.40q is not a duration; write it with its unit, such as 90s or 2m", node.Line, node.Value)
	}
	*d = Duration(value)
	return nil
}

// List is a list of strings, or a single one.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// VMID is a guest's number, with or without quotes.
type VMID int

// UnmarshalYAML implements yaml.Unmarshaler. YAML itself would read 0100 as 64.
func (v *VMID) UnmarshalYAML(node *yaml.Node) error {
	vmid, ok := proxmox.ParseVMID(node.Value)
	if !ok {
		return fmt.Errorf("line %d: %.40q is not a VMID; write the guest's number, such as 100", node.Line, node.Value)
	}
	*v = VMID(vmid)
	return nil
}
