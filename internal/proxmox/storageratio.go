package proxmox

import "github.com/pvestack/pvestack_exporter/internal/maybe"

// UsedRatio returns the storage's usage over its capacity.
func (s *Storage) UsedRatio() maybe.Float { return s.Used.Div(s.Total) }
