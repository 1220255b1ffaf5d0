package collector

import (
	"cmp"
	"iter"
	"strconv"

	dto "github.com/prometheus/client_model/go"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Compat writes the metrics of prometheus-pve-exporter 3.10. Their names and
// labels are that exporter's, lint findings and all.
type Compat struct {
	catalog *catalog
	cluster []func(*writer, *proxmox.Cluster)
	hosts   func(*writer, *proxmox.Cluster, func(host string) bool)
}

// NewCompat returns a Compat. It is safe for concurrent use.
func NewCompat() *Compat {
	c := &catalog{prefix: "pve_"}
	id := c.subject("id")
	up := id.gauge("up", "Whether the cluster has quorum, the host is online, the guest runs or the storage is active. Unknown is 0.")
	return &Compat{
		catalog: c,
		cluster: []func(*writer, *proxmox.Cluster){compatCluster(id, up), compatResources(id, up)},
		hosts:   compatHosts(id),
	}
}

// Families yields the cluster-wide metrics if cluster is set, and those that
// belong to a host for each host that hosts accepts. See Set.Families.
func (p *Compat) Families(c *proxmox.Cluster, cluster bool, hosts func(host string) bool) iter.Seq[*dto.MetricFamily] {
	return p.catalog.families(func(w *writer) {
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

func compatCluster(id *subject, up *metric) func(*writer, *proxmox.Cluster) {
	var (
		info        = id.gauge("cluster_info", "A cluster.", "nodes", "quorate", "version")
		version     = id.catalog.subject().gauge("version_info", "Version of Proxmox VE on the host that answered.", "release", "repoid", "version")
		deviceUp    = id.gauge("qdevice_up", "Whether the QDevice is connected.")
		device      = id.gauge("qdevice_info", "A QDevice.", "model", "algorithm", "qnetd_host", "tie_breaker", "state")
		uncovered   = id.gauge("not_backed_up_total", "Guests that no enabled backup job covers.")
		notBackedUp = id.gauge("not_backed_up_info", "A guest that no enabled backup job covers.")
	)
	return func(w *writer, c *proxmox.Cluster) {
		o := id.of(w, "cluster/"+c.Name)
		if !c.Standalone {
			o.is(up, c.Quorate)
			o.set(info, 1, strconv.Itoa(len(c.Hosts)), digit(c.Quorate), strconv.Itoa(c.ConfigVersion))
		}
		if h := c.Host(c.Local); h != nil && h.Version != nil {
			o := version.subject.of(w)
			o.set(version, 1, h.Version.Release, h.Version.RepoID, h.Version.Version)
		}
		if q := c.Quorum; q != nil && q.Device != nil && q.Device.Connected != maybe.Unknown {
			d := q.Device
			o.reading(deviceUp, d.Connected.Float())
			o.set(device, 1, d.Model, d.Algorithm, d.Address, d.TieBreaker, d.State)
		}
		count := maybe.Of(0)
		for i := range c.Guests {
			g := &c.Guests[i]
			count = count.Add(maybe.Of(1).Sub(g.BackedUp.Float()))
			if g.BackedUp == maybe.No {
				o := id.of(w, guestID(g))
				o.set(notBackedUp, 1)
			}
		}
		o.reading(uncovered, count)
	}
}

func compatHosts(id *subject) func(*writer, *proxmox.Cluster, func(string) bool) {
	var (
		onBoot       = id.gauge("onboot_status", "Whether the guest starts with its host. No series if its config does not say.", "node", "type")
		subscription = id.gauge("subscription_info", "A host's subscription.", "level")
		status       = id.gauge("subscription_status", "1 for the status of the host's subscription.", "status")
		due          = id.gauge("subscription_next_due_timestamp_seconds", "When the subscription must be renewed.")
		replication  = id.gauge("replication_info", "A storage replication job.", "type", "source", "target", "guest")
		duration     = id.gauge("replication_duration_seconds", "How long the job's last run took.")
		synced       = id.gauge("replication_last_sync_timestamp_seconds", "When the job last worked.")
		tried        = id.gauge("replication_last_try_timestamp_seconds", "When the job last ran.")
		next         = id.gauge("replication_next_sync_timestamp_seconds", "When the job runs next.")
		failures     = id.gauge("replication_failed_syncs", "Failed runs since the job's last good one.")
	)
	return func(w *writer, c *proxmox.Cluster, wanted func(string) bool) {
		for i := range c.Hosts {
			if h := &c.Hosts[i]; wanted(h.Name) && h.Subscription != nil {
				o := id.of(w, "node/"+h.Name)
				o.set(subscription, 1, cmp.Or(h.Subscription.Level, "unknown"))
				o.oneOf(status, h.Subscription.Status, "active", "expired", "invalid", "new", "notfound", "suspended")
				o.reading(due, h.Subscription.NextDue)
			}
		}
		for i := range c.Guests {
			if g := &c.Guests[i]; wanted(g.Host) && g.Config != nil {
				o := id.of(w, guestID(g))
				o.reading(onBoot, g.Config.OnBoot.Float(), g.Host, g.Kind)
			}
		}
		for i := range c.Replications {
			if r := &c.Replications[i]; wanted(r.Source) {
				o := id.of(w, r.ID)
				o.set(replication, 1, r.Kind, "node/"+r.Source, "node/"+r.Target, guestID(c.Guest(r.VMID)))
				o.reading(duration, r.Duration.Float)
				o.reading(synced, r.LastSync.Float)
				o.reading(tried, r.LastTry.Float)
				o.reading(next, r.NextSync.Float)
				o.reading(failures, r.Failures.Float)
			}
		}
	}
}
