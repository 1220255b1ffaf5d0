package outage

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/outage/storage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// storageAssessor says which guests lose their disks with a storage's server, and which essential guests stop.
func storageAssessor() assessor {
	mayUseServer := func(p *ProxmoxOutcome) bool { return p.Chain.Index.MayUseServer(p.Source) }
	usesUnknownServer := func(p *ProxmoxOutcome) bool { return p.Chain.Index.UsesUnknownServer() }
	losesServer := func(p *ProxmoxOutcome) bool { return len(p.Chain.Storages) > 0 }
	return assessor{
		needs: []need{
			{part: proxmox.PartStorage, gap: GapStorage, inProxmox: mayUseServer, dispensable: true},
			{part: proxmox.PartStorageConfig, gap: GapStorage, inProxmox: mayUseServer, dispensable: true},
			// The files lack a host's other addresses, and no answer from them could ever be yes if that were a gap.
			{part: proxmox.PartAddresses, gap: GapServer, inProxmox: usesUnknownServer, dispensable: true},
			// What an agent says can only close the gap about a server, so the lack of it leaves none.
			{part: proxmox.PartAgent},
			// The configs say which guests run from the storage, on any host.
			{part: proxmox.PartConfig, gap: GapConfigs, inProxmox: losesServer, ofEveryHost: true},
		},
		proxmox: assessStorages,
	}
}

func assessStorages(a *assessment, p *ProxmoxOutcome) {
	if p.Source.Cluster.StorageConfigs == nil && p.Chain.Index.MayUseServer(p.Source) {
		a.notChecked(GapStorage)
	}
	// The chain is that of all the hosts, and may lead into another cluster, so it is looked at once.
	if p != a.Proxmox[0] {
		return
	}
	hosts := p.Chain.Hosts
	for _, lost := range p.Chain.Storages {
		if len(lost.Hung) > 0 {
			a.add(StorageStops{Hosts: hosts, Storage: lost})
		}
	}
	for _, server := range p.Chain.Unknown {
		a.serverUnknown(hosts, server)
	}
	for _, m := range p.Chain.Stopped() {
		if m.Guest.Essential {
			a.add(EssentialGuestStops{Hosts: hosts, Machine: m, Hangs: p.Chain.Hangs(m.Guest)})
		}
	}
}

// serverUnknown adds one gap for each address.
func (a *assessment) serverUnknown(hosts []*placement.Host, server storage.UnknownServer) {
	c := ServerUnknown{Hosts: hosts, Server: server}
	if !slices.ContainsFunc(a.Causes, func(other Cause) bool { return other.Weight() == Gap && other.Key() == c.Key() }) {
		a.add(c)
	}
}

// StorageStops is a storage whose server stops, while guests that run from it would go on.
type StorageStops struct {
	harm
	Hosts   []*placement.Host
	Storage storage.LostStorage
}

// Key implements Cause.
func (c StorageStops) Key() Key {
	subject := HostsSubject(c.Hosts...)
	subject.Storage = c.Storage.Name
	return Key{"loss_storage", subject}
}

// EssentialGuestStops is a guest with the essential tag that stops, if only until it is started again.
type EssentialGuestStops struct {
	harm
	Hosts   []*placement.Host
	Machine storage.Machine
	Hangs   bool // it does not stop with its host, but loses its disks
}

// Key implements Cause.
func (c EssentialGuestStops) Key() Key {
	subject := HostsSubject(c.Hosts...)
	subject.VMID = c.Machine.Guest.VMID
	return Key{"loss_essential_guest", subject}
}

// ServerUnknown is a storage server that nobody is known to be, and that may stop with the hosts.
type ServerUnknown struct {
	gap
	Hosts  []*placement.Host
	Server storage.UnknownServer
}

// Key implements Cause.
func (c ServerUnknown) Key() Key {
	return gapKey(NotChecked, stack.Subject{Address: c.Server.Address}, GapServer)
}
