package proxmox

// System is the health of a host.
type System struct{}

// Agent is what a guest says of itself.
type Agent struct{}

func (f *Facts) applyHealth() {}
