package collector

import (
	"cmp"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Compat writes the metrics of prometheus-pve-exporter 3.10. Their names and
// labels are that exporter's, lint findings and all.
type Compat struct {
	catalog *expo.Catalog
	cluster []func(*expo.Writer, *proxmox.Cluster)
	hosts   func(*expo.Writer, *proxmox.Cluster, func(host string) bool)
}

// NewCompat returns a Compat. It is safe for concurrent use.
func NewCompat() *Compat {
	c := expo.NewCatalog("pve_")
	id := c.Subject("id")
	up := id.Gauge("up", "Whether the cluster has quorum, the host is online, the guest runs or the storage is active. Unknown is 0.")
	return &Compat{
		catalog: c,
		cluster: []func(*expo.Writer, *proxmox.Cluster){compatCluster(c.Subject(), id, up), compatResources(id, up)},
		hosts:   compatHosts(id),
	}
}

// Scrape returns the cluster-wide metrics if cluster is set, and those that
// belong to a host for each host that hosts accepts.
func (p *Compat) Scrape(c *proxmox.Cluster, cluster bool, hosts func(host string) bool) expo.Scrape {
	return p.catalog.Scrape(func(w *expo.Writer) {
		if cluster {
			for _, fill := range p.cluster {
				fill(w, c)
			}
		}
		p.hosts(w, c, hosts)
	})
}

func guestID(g *proxmox.Guest) string { return g.Kind + "/" + strconv.Itoa(g.VMID) }

func digit(yes bool) string {
	if yes {
		return "1"
	}
	return "0"
}

func compatCluster(exporter, id *expo.Subject, up *expo.Metric) func(*expo.Writer, *proxmox.Cluster) {
	var (
		info        = id.Gauge("cluster_info", "A cluster.", "nodes", "quorate", "version")
		version     = exporter.Gauge("version_info", "Version of Proxmox VE on the host that answered.", "release", "repoid", "version")
		deviceUp    = id.Gauge("qdevice_up", "Whether the QDevice is connected.")
		device      = id.Gauge("qdevice_info", "A QDevice.", "model", "algorithm", "qnetd_host", "tie_breaker", "state")
		uncovered   = id.Gauge("not_backed_up_total", "Guests that no enabled backup job covers.")
		notBackedUp = id.Gauge("not_backed_up_info", "A guest that no enabled backup job covers.")
	)
	return func(w *expo.Writer, c *proxmox.Cluster) {
		o := id.Of(w, "cluster/"+c.Name)
		if !c.Standalone {
			o.Is(up, c.Quorate)
			o.Set(info, 1, strconv.Itoa(len(c.Hosts)), digit(c.Quorate), strconv.Itoa(c.ConfigVersion))
		}
		if h := c.Host(c.Local); h != nil && h.Version != nil {
			o := exporter.Of(w)
			o.Set(version, 1, h.Version.Release, h.Version.RepoID, h.Version.Version)
		}
		if q := c.Quorum; q != nil && q.Device != nil && q.Device.Connected != maybe.Unknown {
			d := q.Device
			o.Reading(deviceUp, d.Connected.Float())
			o.Set(device, 1, d.Model, d.Algorithm, d.Address, d.TieBreaker, d.State)
		}
		count := maybe.Of(0)
		for i := range c.Guests {
			g := &c.Guests[i]
			count = count.Add(maybe.Of(1).Sub(g.BackedUp.Float()))
			if g.BackedUp == maybe.No {
				o := id.Of(w, guestID(g))
				o.Set(notBackedUp, 1)
			}
		}
		o.Reading(uncovered, count)
	}
}

func compatHosts(id *expo.Subject) func(*expo.Writer, *proxmox.Cluster, func(string) bool) {
	var (
		onBoot       = id.Gauge("onboot_status", "Whether the guest starts with its host. No series if its config does not say.", "node", "type")
		subscription = id.Gauge("subscription_info", "A host's subscription.", "level")
		status       = id.Gauge("subscription_status", "1 for the status of the host's subscription.", "status")
		due          = id.Gauge("subscription_next_due_timestamp_seconds", "When the subscription must be renewed.")
		replication  = id.Gauge("replication_info", "A storage replication job.", "type", "source", "target", "guest")
		duration     = id.Gauge("replication_duration_seconds", "How long the job's last run took.")
		synced       = id.Gauge("replication_last_sync_timestamp_seconds", "When the job last worked.")
		tried        = id.Gauge("replication_last_try_timestamp_seconds", "When the job last ran.")
		next         = id.Gauge("replication_next_sync_timestamp_seconds", "When the job runs next.")
		failures     = id.Gauge("replication_failed_syncs", "Failed runs since the job's last good one.")
	)
	return func(w *expo.Writer, c *proxmox.Cluster, wanted func(string) bool) {
		for i := range c.Hosts {
			if h := &c.Hosts[i]; wanted(h.Name) && h.Subscription != nil {
				o := id.Of(w, "node/"+h.Name)
				o.Set(subscription, 1, cmp.Or(h.Subscription.Level, "unknown"))
				o.OneOf(status, h.Subscription.Status, "active", "expired", "invalid", "new", "notfound", "suspended")
				o.Reading(due, h.Subscription.NextDue)
			}
		}
		for i := range c.Guests {
			if g := &c.Guests[i]; wanted(g.Host) && g.Config != nil {
				o := id.Of(w, guestID(g))
				o.Reading(onBoot, g.Config.OnBoot.Float(), g.Host, g.Kind)
			}
		}
		for i := range c.Replications {
			if r := &c.Replications[i]; wanted(r.Source) {
				o := id.Of(w, r.ID)
				o.Set(replication, 1, r.Kind, "node/"+r.Source, "node/"+r.Target, guestID(c.Guest(r.VMID)))
				o.Reading(duration, r.Duration.Float)
				o.Reading(synced, r.LastSync.Float)
				o.Reading(tried, r.LastTry.Float)
				o.Reading(next, r.NextSync.Float)
				o.Reading(failures, r.Failures.Float)
			}
		}
	}
}
