package stack

// IgnoreGuest has HA ignore one of its guests, which keeps running.
type IgnoreGuest struct {
	PVECluster string
	VMID       int
}

func (i IgnoreGuest) apply(d *draft) error {
	_, g, err := d.guest(i.PVECluster, i.VMID)
	if err == nil {
		g.HARequested = "ignored"
		g.HAState = ""
	}
	return err
}
