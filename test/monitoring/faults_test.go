package monitoring

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// quietFault is healthyLab under another name, with at most one thing wrong.
type quietFault struct {
	cluster    string
	proxmox    func(*pvetest.State)
	kubernetes func(*dump)          // changes healthyProd; nil for no Kubernetes
	pbs        func(*pbstest.State) // changes a healthy backup server; nil for none
	sharesPBS  bool                 // it backs up to the server and namespace of the cluster before it
	told       []string             // each notification, as its receiver, its alert, and what that is about
	inhibited  []string             // the same without a receiver
}

const day = 24 * 3600

func quietFaults() []quietFault {
	return slices.Concat(healthyStacks(), hostFaults(), guestFaults(), backupFaults(), backupServerFaults(), nodeFaults())
}

func healthyStacks() []quietFault {
	return []quietFault{
		{
			cluster: "lab", kubernetes: func(*dump) {}, pbs: func(*pbstest.State) {},
			proxmox: func(s *pvetest.State) { s.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3") },
		},
		{
			cluster: "single", kubernetes: func(*dump) {},
			proxmox: func(s *pvetest.State) {
				s.Name, s.Hosts, s.Replications, s.Guest(200).HA = "", s.Hosts[:1], nil, ""
				for i := range s.Guests {
					s.Guests[i].Host = "pve1"
				}
			},
		},
	}
}

func hostFaults() []quietFault {
	return []quietFault{
		{
			cluster: "pool", told: []string{"pager PvestackHostZFSPoolDegraded pve2"},
			proxmox: func(s *pvetest.State) { s.Health.Host("pve2").ZFSState = "DEGRADED" },
		},
		{
			cluster: "cache", told: []string{"chat PvestackHostZFSDeviceAbnormal pve2"},
			proxmox: func(s *pvetest.State) { s.Fault = failCacheDevice },
		},
		{
			cluster: "certificate", told: []string{"chat PvestackHostCertificateExpiring pve3"},
			proxmox: func(s *pvetest.State) { s.Health.Host("pve3").CertificateExpiry = time.Now().Unix() + 3*day },
		},
		{
			cluster: "memory", told: []string{"chat PvestackHostMemoryFull pve3"},
			proxmox: func(s *pvetest.State) { s.Host("pve3").MemoryUsed = 120 * pvetest.GiB },
		},
		{
			cluster: "unreadable", told: []string{"chat PvestackHostUnreadable pve2"}, inhibited: []string{"PvestackHostLossUnknown pve2"},
			proxmox: func(s *pvetest.State) { s.Fault = unreachable("/nodes/pve2/tasks") },
		},
		{
			cluster: "agent", told: []string{"chat PvestackHAAgentStopped pve2"}, inhibited: []string{"PvestackHostLossUnknown pve1"},
			proxmox: func(s *pvetest.State) { s.Host("pve2").AgentMode = "restart" },
		},
		{
			cluster: "paused", told: []string{"pager PvestackCephPaused"}, inhibited: []string{"PvestackCephFlagsSet"},
			proxmox: func(s *pvetest.State) {
				s.Health.Ceph = pvetest.NewCeph("pve1", "pve2", "pve3")
				s.Health.Ceph.Paused = true
			},
		},
		{
			cluster: "gap", told: []string{"chat PvestackHostLossUnknown pve1"},
			proxmox: func(s *pvetest.State) {
				s.Guest(200).Config = map[string]string{"hookscript": "local:snippets/hook.sh"}
			},
		},
		{
			cluster: "crowded", told: []string{"chat PvestackHostPressure pve2 pve2 pve2"}, // for each resource
			inhibited: []string{"PvestackGuestPressure dns dns dns"},
			proxmox:   func(s *pvetest.State) { s.Host("pve2").Pressure, s.Guest(201).Pressure = 70, 70 },
		},
	}
}

// failCacheDevice answers for a pool of pve2 that is online without its cache device.
func failCacheDevice(_ string, w http.ResponseWriter, r *http.Request) bool {
	asked := strings.HasSuffix(r.URL.Path, "/nodes/pve2/disks/zfs/rpool")
	if asked {
		fmt.Fprint(w, `{"data": {"name": "rpool", "state": "ONLINE", "errors": "No known data errors", "leaf": 0, "children": [
			{"name": "rpool", "state": "ONLINE", "leaf": 0, "children": [{"name": "/dev/sda3", "state": "ONLINE", "leaf": 1}]},
			{"name": "cache", "leaf": 0, "children": [{"name": "/dev/sdb1", "state": "UNAVAIL", "leaf": 1}]}]}}`)
	}
	return asked
}

type apiFault = func(endpoint string, w http.ResponseWriter, r *http.Request) bool

// unreachable fails calls as the endpoint does when it cannot reach their host.
func unreachable(part string) apiFault { return refuse(part, 595, "Connection refused") }

// refuse fails the calls whose path has the part.
func refuse(part string, code int, text string) apiFault {
	return func(_ string, w http.ResponseWriter, r *http.Request) bool {
		refused := strings.Contains(r.URL.Path, part)
		if refused {
			pvetest.Refuse(w, code, text)
		}
		return refused
	}
}

func guestFaults() []quietFault {
	return []quietFault{
		{
			cluster: "disk", told: []string{"chat PvestackGuestDiskAlmostFull dns"},
			proxmox: func(s *pvetest.State) { s.Guest(201).DiskFull = 0.95 },
		},
		{
			cluster: "stalled", told: []string{"chat PvestackGuestPressure dns"}, // for memory alone
			proxmox: func(s *pvetest.State) { s.Guest(201).Pressure = 20 },
		},
	}
}

func backupFaults() []quietFault {
	return []quietFault{
		{
			cluster: "failing", told: []string{"chat PvestackBackupFailed db dns"},
			proxmox: func(s *pvetest.State) {
				s.Nightly(7, 7)
				s.Nightly(6, 0, 200, 201)
			},
		},
		{
			cluster: "never", told: []string{"chat PvestackBackupOverdue cp1 cp2 cp3 db dns old worker1 worker2 worker3"},
			proxmox: func(s *pvetest.State) {
				for _, h := range s.Hosts {
					s.Backups.Tasks = append(s.Backups.Tasks, pvetest.Task{Host: h.Name, Type: "startall", Start: time.Now().Unix() - 7*day})
				}
			},
		},
		{
			cluster: "locked", told: []string{"chat PvestackBackupLockStale old"}, inhibited: []string{"PvestackGuestLockStale old"},
			proxmox: func(s *pvetest.State) { s.Guest(202).Lock, s.Backups.StaleLocks = "backup", true },
		},
		{
			cluster: "logless", told: []string{"chat PvestackBackupResultUnknown cp1 db worker1"},
			proxmox: func(s *pvetest.State) {
				last := s.Nightly(2, 0)
				s.Backups.Tasks = append(s.Backups.Tasks, pvetest.Task{Host: "pve1", Start: last + 300, Guests: []int{101, 111}, NoLog: true})
			},
		},
	}
}

func backupServerFaults() []quietFault {
	return []quietFault{
		{cluster: "missing", told: []string{"chat PvestackBackupMissing cp1"}, pbs: func(s *pbstest.State) { s.Forget(101) }},
		{
			cluster: "damaged", told: []string{"chat PvestackBackupVerificationFailed cp1"},
			pbs: func(s *pbstest.State) {
				s.Newest(101).Verified, s.Job("verify").State = "failed", "verification failed"
			},
		},
		{
			cluster: "inside", told: []string{"chat PvestackBackupOnOwnHostOnly cp1 db worker1"}, pbs: func(*pbstest.State) {},
			proxmox: func(s *pvetest.State) { s.Guest(200).Tags = "127.0.0.1" }, // the server's address
		},
		{cluster: "first", told: []string{"chat PvestackBackupNamespaceShared main"}, pbs: func(*pbstest.State) {}},
		{cluster: "second", told: []string{"chat PvestackBackupNamespaceShared main"}, sharesPBS: true},
		{
			cluster: "prune", told: []string{"chat PvestackBackupServerJobFailed main"},
			pbs: func(s *pbstest.State) { s.Job("prune").State = "no space" },
		},
		{
			cluster: "late", told: []string{"chat PvestackBackupServerJobOverdue main"},
			pbs: func(s *pbstest.State) { s.Job("verify").Next = time.Now().Unix() - 7200 },
		},
		{
			cluster: "offline", told: []string{"chat PvestackDatastoreOffline main"},
			pbs: func(s *pbstest.State) { s.Datastores[0].Maintenance = "offline" },
		},
		{
			cluster: "filling", told: []string{"chat PvestackDatastoreFillingUp main"},
			pbs: func(s *pbstest.State) { s.Datastores[0].FullAt = time.Now().Unix() + 5*day },
		},
		{
			cluster: "full", told: []string{"pager PvestackDatastoreAlmostFull main"}, inhibited: []string{"PvestackDatastoreFillingUp main"},
			pbs: func(s *pbstest.State) { s.Datastores[0].Used = s.Datastores[0].Total / 100 * 97 },
		},
		{cluster: "token", told: []string{"chat PvestackBackupServerTokenLimited"}, pbs: func(s *pbstest.State) { delete(s.ACL, "/remote") }},
		{cluster: "down", told: []string{"chat PvestackBackupServerDown"}, pbs: func(s *pbstest.State) { s.Fault = unavailable }},
	}
}

func unavailable(w http.ResponseWriter, _ *http.Request) bool {
	w.WriteHeader(http.StatusServiceUnavailable)
	return true
}

func nodeFaults() []quietFault {
	return []quietFault{
		{
			cluster: "condition", told: []string{"chat PvestackNodeCondition worker-1"},
			kubernetes: func(d *dump) { d.addCondition("worker-1", corev1.NodeDiskPressure) },
		},
		{
			cluster: "volume", told: []string{"chat PvestackHostLossStopsVolume invoices"},
			kubernetes: func(d *dump) { d.addVolumeOn("control-1", "worker-1") },
		},
		{
			cluster: "zone", told: []string{"chat PvestackNodeZoneStale worker-1"},
			kubernetes: func(d *dump) { d.nodes["worker-1"].Labels[corev1.LabelTopologyZone] = "pve2" },
		},
		{
			cluster: "mismatch", told: []string{"chat PvestackNodeReadyOnStoppedGuest worker-3"}, kubernetes: func(*dump) {},
			proxmox: func(s *pvetest.State) { s.Guest(113).State, s.Guest(113).OnBoot = "paused", false },
		},
	}
}
