package pmxcfs

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// supplemented puts each supplement after the rows, in place of one for the same part.
func supplemented(rows []part, supplements []proxmox.Supplement, now func() time.Time) []part {
	for _, s := range supplements {
		rows = slices.DeleteFunc(rows, func(p part) bool { return p.Name == s.Part })
		rows = append(rows, part{health.Spec{Name: s.Part, Optional: true}, func(_ *reader, f *proxmox.Facts) error {
			s.Add(f, now())
			return nil
		}})
	}
	return rows
}
