package proxmox

// Ceph is the Ceph that runs on the hosts.
type Ceph struct{}
