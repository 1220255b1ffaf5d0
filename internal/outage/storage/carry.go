package storage

import "github.com/pvestack/pvestack_exporter/internal/placement"

// volumesOf returns the volumes of a cluster. It takes them over from an earlier index if it can, which saves several passes over the pods.
func (x *Index) volumesOf(placed *placement.Cluster, earlier map[*placement.Cluster]*Volumes) *Volumes {
	for other, volumes := range earlier {
		if placed.DiffersOnlyInHosts(other) {
			return x.carry(volumes, placed)
		}
	}
	return x.newVolumes(placed)
}

// carry ties a copy of a cluster's volumes to the servers of this index, whose machines may have moved.
func (x *Index) carry(earlier *Volumes, placed *placement.Cluster) *Volumes {
	v := *earlier
	v.index = x
	v.placed = placed
	v.groups = make([]*group, len(earlier.groups))
	for i, g := range earlier.groups {
		v.groups[i] = &group{Backing: g.Backing, servers: x.serversAt(g.Servers), volumes: g.volumes}
	}
	v.services = make(map[*Server]*service, len(earlier.services))
	for server, service := range earlier.services {
		v.services[x.server(server.Address)] = service
	}
	return &v
}
