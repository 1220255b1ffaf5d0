package pmxcfs

import (
	"errors"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// readPools reads the pools of user.cfg.
func (r *reader) readPools(facts *proxmox.Facts) error {
	const name = "user.cfg"
	text, _, err := r.readOptional(name)
	if err != nil {
		return err
	}
	pools := parsePools(text, r.skipper(proxmox.PartPools, name))
	for i := range facts.Guests {
		facts.Guests[i].Pool = pools[facts.Guests[i].VMID]
	}
	facts.PoolsKnown = true
	return nil
}

// parsePools returns each guest's pool, from lines like pool:NAME:COMMENT:100,101:STORAGES:.
func parsePools(text string, skip skipFunc) map[int]string {
	pools := map[int]string{}
	for number, line := range lines(text) {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), "pool:")
		if !ok {
			continue
		}
		fields := strings.SplitN(rest, ":", 4)
		if len(fields) < 3 {
			skip(number, line, errors.New("want a pool's name, comment and VMIDs, between colons"))
			continue
		}
		for _, id := range proxmox.ParseList(fields[2]) {
			// Proxmox keeps a guest in the first pool that lists it.
			if vmid, ok := proxmox.ParseVMID(id); ok && pools[vmid] == "" {
				pools[vmid] = strings.TrimSpace(fields[0])
			}
		}
	}
	return pools
}
