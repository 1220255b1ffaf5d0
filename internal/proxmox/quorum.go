package proxmox

import (
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

// Quorum is how a cluster votes.
type Quorum struct {
	Votes   map[string]int // by host
	TwoNode bool           // corosync's two_node: one of two is enough
	Device  *QDevice       // nil without one
}

// QDevice is an external voter.
type QDevice struct {
	Votes     int
	Connected maybe.Bool

	// As the API gives them.
	Model, Algorithm, Address, TieBreaker, State string
}

// DeviceVotes returns the votes that corosync gives a QDevice by default.
func DeviceVotes(algorithm string, hosts int) int {
	if strings.EqualFold(algorithm, "lms") {
		return hosts - 1
	}
	return 1
}
