package proxmox

import (
	"log/slog"
	"slices"
	"time"
)

// Options are the settings that both readers take.
type Options struct {
	Name         string        // the pve_cluster label; empty for the cluster's own name
	MaxSampleAge time.Duration // 0 accepts any age
	Parts        []string      // what to read
	NoBackupTag  string        // guests with it need no backup
	EssentialTag string        // guests with it must not stop
	Logger       *slog.Logger
	Now          func() time.Time
}

// Wants reports whether the part is to be read.
func (o Options) Wants(part string) bool { return slices.Contains(o.Parts, part) }

// TooOld reports whether a sample of this age is past MaxSampleAge.
func (o Options) TooOld(age time.Duration) bool { return o.MaxSampleAge > 0 && age > o.MaxSampleAge }
