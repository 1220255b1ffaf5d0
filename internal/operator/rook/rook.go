// Package rook knows Rook's objects, where its Ceph daemons run, and when it lets a node be drained.
package rook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
)

const defaultDomain = "host"

// Levels returns the kinds of CRUSH bucket that Rook makes, from the smallest.
func Levels() []string {
	return []string{defaultDomain, "chassis", "rack", "row", "pdu", "pod", "room", "datacenter", "zone", "region"}
}

// Ceph is a Ceph cluster whose daemons are pods. A namespace has at most one.
type Ceph struct {
	Namespace      string
	Record         *kube.RookCluster // nil if it is not read
	OSDs, Monitors []Daemon          // by name
	Pools          []Pool
	// Unread is a part without which the cluster's health or some of its pools are not known, or "".
	Unread string

	cluster      operator.Cluster
	budgets      []*kube.Budget
	operatorPods []*kube.Pod
}

// Pool is a pool, and what it belongs to.
type Pool struct {
	kube.RookPool
	Filesystem  string // empty unless it is a file system's
	ObjectStore bool   // its clients have no volumes
}

// Daemon is an OSD or a monitor.
type Daemon struct {
	Name string // the OSD's number, or the monitor's letter
	Node string // where it runs, or the node that it waits for; empty if it could run on any
	Up   bool
	pod  *kube.Pod
}

// Location returns the name of the OSD's bucket at a level or at "root", or "".
func (d Daemon) Location(level string) string { return operator.Label(d.pod, locationPrefix+level) }

// Class returns the OSD's device class.
func (d Daemon) Class() string { return operator.Label(d.pod, "device-class") }

// Find returns the Ceph clusters that have a daemon, by namespace.
func Find(cluster operator.Cluster) []*Ceph {
	byNamespace := map[string]*Ceph{}
	for pod := range cluster.Pods {
		if pod.IsReplica() || pod.Controller != kube.ReplicaSet && pod.Controller != kube.FixedNode {
			continue
		}
		app := operator.Label(pod, "app")
		if app != osdApp && app != monitorApp {
			continue
		}
		c := cmp.Or(byNamespace[pod.Namespace], &Ceph{Namespace: pod.Namespace, cluster: cluster})
		byNamespace[pod.Namespace] = c
		if app == osdApp {
			c.OSDs = append(c.OSDs, newDaemon(cluster, pod, "ceph-osd-id"))
		} else if operator.Label(pod, "mon_canary") == "" {
			c.Monitors = append(c.Monitors, newDaemon(cluster, pod, "mon"))
		}
	}
	all := slices.SortedFunc(maps.Values(byNamespace), func(a, b *Ceph) int { return cmp.Compare(a.Namespace, b.Namespace) })
	for _, c := range all {
		c.OSDs, c.Monitors = oneOfEach(c.OSDs), oneOfEach(c.Monitors)
		c.budgets = slices.DeleteFunc(cluster.BudgetsOf(kube.Rook), func(b *kube.Budget) bool { return b.Namespace != c.Namespace })
		c.addObjects()
	}
	return all
}

func newDaemon(cluster operator.Cluster, pod *kube.Pod, nameLabel string) Daemon {
	d := Daemon{Name: cmp.Or(operator.Label(pod, nameLabel), pod.Name), Node: pod.Node, Up: cluster.Serves(pod), pod: pod}
	hostname := pod.Constraints.NodeSelector.Required(kube.HostnameLabel)
	for i := 0; d.Node == "" && hostname != "" && i < len(cluster.Nodes); i++ {
		if value, _ := cluster.Nodes[i].Labels.Get(kube.HostnameLabel); value == hostname {
			d.Node = cluster.Nodes[i].Name
		}
	}
	return d
}

// oneOfEach sorts daemons by name. Of one that has an old pod and a new one, it keeps the one that is up.
func oneOfEach(daemons []Daemon) []Daemon {
	byName := map[string]Daemon{}
	for _, d := range daemons {
		if other, seen := byName[d.Name]; !seen || d.Up || other.pod.Terminating {
			byName[d.Name] = d
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Daemon) int { return cmp.Compare(a.Name, b.Name) })
}

// addObjects adds the cluster's record and pools. Only the pods of a file system or an object store show that its kind is needed.
func (c *Ceph) addObjects() {
	apps := map[string]bool{}
	for pod := range c.cluster.Pods {
		if !strings.Contains(pod.Name, "rook") {
			continue
		}
		app := operator.Label(pod, "app")
		apps[app] = apps[app] || pod.Namespace == c.Namespace
		if app == "rook-ceph-operator" {
			c.operatorPods = append(c.operatorPods, pod)
		}
	}
	objects := c.cluster.Operators
	for _, record := range inNamespace(objects.RookClusters, c.Namespace) {
		c.Record = objects.RookClusters[record]
	}
	add := func(kind map[kube.Key]*kube.RookPools, of func(name string) Pool) {
		for _, key := range inNamespace(kind, c.Namespace) {
			for _, record := range *kind[key] {
				pool := of(key.Name)
				pool.RookPool = record
				c.Pools = append(c.Pools, pool)
			}
		}
	}
	add(objects.RookPools, func(string) Pool { return Pool{} })
	add(objects.RookFilesystems, func(name string) Pool { return Pool{Filesystem: name} })
	add(objects.RookObjectStores, func(string) Pool { return Pool{ObjectStore: true} })

	switch {
	case objects.RookPools == nil && len(c.Pools) == 0:
		c.Unread = kube.PartRookPools
	case objects.RookFilesystems == nil && apps["rook-ceph-mds"]:
		c.Unread = kube.PartRookFilesystems
	case objects.RookObjectStores == nil && apps["rook-ceph-rgw"]:
		c.Unread = kube.PartRookObjectStores
	case c.Record == nil:
		c.Unread = kube.PartRookClusters
	}
}

func inNamespace[R any](records map[kube.Key]*R, namespace string) []kube.Key {
	keys := slices.SortedFunc(maps.Keys(records), kube.Key.Compare)
	return slices.DeleteFunc(keys, func(key kube.Key) bool { return key.Namespace != namespace })
}

func (c *Ceph) raised(checks ...string) bool {
	return c.Record != nil && slices.ContainsFunc(checks, func(check string) bool { return slices.Contains(c.Record.Checks, check) })
}

// GroupsInactive reports whether some placement groups serve no I/O.
func (c *Ceph) GroupsInactive() bool { return c.raised("PG_AVAILABILITY") }

// GroupsUnclean reports whether some placement groups lack a copy. Rook's blocking budgets show that sooner than its status does.
func (c *Ceph) GroupsUnclean() bool {
	return c.GroupsInactive() || c.raised("PG_DEGRADED", "PG_DAMAGED") || slices.ContainsFunc(c.budgets, isBlocking)
}

// DaemonMissing reports whether Ceph itself misses a monitor, a manager or a metadata server.
func (c *Ceph) DaemonMissing() bool {
	return c.raised("MON_DOWN", "MGR_DOWN", "MDS_ALL_DOWN", "FS_DEGRADED", "FS_WITH_FAILED_MDS")
}

// Replaced reports whether Ceph has recovered from the loss of an OSD. Rook then leaves the OSD out of its budget.
func (c *Ceph) Replaced(osd Daemon) bool {
	return !osd.Up && slices.ContainsFunc(c.budgets, func(b *kube.Budget) bool {
		return !isBlocking(b) && !b.Selector.Matches(osd.pod.Labels)
	})
}

// Down names the monitors and OSDs that should run and do not, as Ceph names them.
func (c *Ceph) Down() []string {
	var names []string
	for _, m := range c.Monitors {
		if !m.Up {
			names = append(names, "mon."+m.Name)
		}
	}
	for _, osd := range c.OSDs {
		if !osd.Up && !c.Replaced(osd) {
			names = append(names, "osd."+osd.Name)
		}
	}
	return names
}
