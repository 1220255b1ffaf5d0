package proxmox_test

import (
	"slices"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestEssentialTag(t *testing.T) {
	c := pvetest.Small()
	c.Guest(101).Tags = "dns;Essential"
	c.Guest(102).Tags = "essential-later;router"
	for tag, want := range map[string][]int{"": {101}, "router": {102}} {
		e := stacktest.Start(t, &config.Config{Proxmox: []config.Proxmox{{Dir: "pve", FS: c.Files(), EssentialTag: tag}}})
		var got []int
		for _, g := range e.Sources.Snapshot(t.Context(), e.Collectors.Needs()).Proxmox[0].Cluster.Guests {
			if g.Essential {
				got = append(got, g.VMID)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with the tag %q, the essential guests are %v, want %v", tag, got, want)
		}
	}
}
