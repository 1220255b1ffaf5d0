package pbs

import (
	"net/netip"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Match returns the index of the server that a Proxmox storage points to, or -1 if none or several fit.
//
// The fingerprint decides, since the exporter and the hosts may know a server by different addresses.
// Cloned servers share one, and then the address decides between them.
func Match(r proxmox.Repository, servers []Identity) int {
	best, bestScore := -1, 0
	for i, server := range servers {
		switch score := server.fit(r); {
		case score > bestScore:
			best, bestScore = i, score
		case score == bestScore:
			best = -1
		}
	}
	return best
}

func (id Identity) fit(r proxmox.Repository) int {
	sameAddress := id.Host == r.Server && id.Port == r.Port
	bothPinned := id.Fingerprint != "" && r.Fingerprint != ""
	_, err := netip.ParseAddr(r.Server)
	isName := err != nil
	switch {
	case bothPinned && id.Fingerprint == r.Fingerprint && sameAddress:
		return 3
	case bothPinned && id.Fingerprint == r.Fingerprint:
		return 2
	case sameAddress && (!bothPinned || isName):
		// Two sites can use one private IP address. A name can have a certificate from a CA, which outlives an old pin.
		return 1
	}
	return 0
}
