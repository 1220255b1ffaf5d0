package api

import (
	"encoding/hex"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// digest is the SHA-1 sum that Proxmox gives of a guest's whole config file, which holds its snapshots too.
// Proxmox itself goes by it to tell whether the file has changed. The zero value is unknown.
type digest [20]byte

func parseDigest(text loose.Text) digest {
	sum, err := hex.DecodeString(string(text))
	if err != nil || len(sum) != len(digest{}) {
		return digest{}
	}
	return digest(sum)
}

// confirmed reports whether the value was read from the same file as the guest's latest config. It needs no call of its own then.
func (l *lookup[O]) confirmed() bool {
	return l.row.name != proxmox.PartConfig && l.digest != digest{} && l.digest == l.object.digest
}

// noteDigest takes the digest of a try that has ended, which is unknown if the try failed.
// That of a config renews the values that it confirms.
func (l *lookup[O]) noteDigest(d digest) {
	l.digest = d
	o := l.object
	if l.row.name != proxmox.PartConfig || l.triedRevision != o.revision {
		return
	}
	o.digest = d
	for i := range o.lookups {
		if other := &o.lookups[i]; other.confirmed() {
			other.fetched = l.fetched
		}
	}
}
