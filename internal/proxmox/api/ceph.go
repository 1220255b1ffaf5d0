package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

const (
	// Ceph's status must still be shown when the calls for its layout hang, as
	// they do without a manager.
	cephTimeout       = 25 * time.Second
	cephLayoutTimeout = 15 * time.Second
	// The layout is read again when Ceph's maps change, and at least this often.
	cephLayoutPeriod = 10 * time.Minute
)

func cephParts() table {
	var absent atomic.Bool // at the last try that could tell
	return table{cluster: []declaration[proxmox.Facts]{&clusterPart[ceph]{
		Name: proxmox.PartCeph, Optional: true, Every: time.Minute, Keep: reading, Timeout: cephTimeout,
		Fetch: func(ctx context.Context, q request, last ceph) (ceph, error) {
			next, err := getCeph(ctx, q, last)
			switch {
			case health.Status(err) != 0 && unsupported(err):
				// Every version has the path, so a proxy hides it.
				absent.Store(!slices.ContainsFunc(q.cluster.Storages, func(s proxmox.Storage) bool { return proxmox.IsCephStorage(s.Kind) }))
			case err == nil, unsupported(err), health.Status(err) == http.StatusInternalServerError:
				absent.Store(unsupported(err))
			}
			return next, err
		},
		Apply:   func(f *proxmox.Facts, c ceph) { f.Ceph = c.Ceph },
		Missing: func(f *proxmox.Facts, _ bool) { f.Ceph = proxmox.Ceph{Exists: !absent.Load()} },
	}}}
}

// ceph is Ceph, with what is needed to tell whether its layout still holds.
type ceph struct {
	proxmox.Ceph
	epochs     cephEpochs
	layoutRead time.Time
}

// cephEpochs change with any OSD, pool, flag, rule, monitor or metadata server.
type cephEpochs struct{ osds, monitors, filesystems loose.Number }

type cephStatus struct {
	Health struct {
		Status loose.Text           `json:"status"`
		Checks map[string]cephCheck `json:"checks"`
	} `json:"health"`
	ElectionEpoch loose.Number `json:"election_epoch"`
	OSDs          struct {
		Epoch loose.Number `json:"epoch"`
	} `json:"osdmap"`
	Filesystems struct {
		Epoch loose.Number `json:"epoch"`
		Ranks []struct{}   `json:"by_rank"`
	} `json:"fsmap"`
	Managers struct {
		Available loose.Number `json:"available"`
	} `json:"mgrmap"`
	Groups struct {
		States []struct {
			Name  loose.Text   `json:"state_name"`
			Count loose.Number `json:"count"`
		} `json:"pgs_by_state"`
	} `json:"pgmap"`
}

type cephCheck struct {
	Severity loose.Text    `json:"severity"`
	Muted    loose.Number  `json:"muted"`
	Summary  cephMessage   `json:"summary"`
	Detail   []cephMessage `json:"detail"`
}

type cephMessage struct {
	Message loose.Text `json:"message"`
}

func getCeph(ctx context.Context, q request, last ceph) (ceph, error) {
	status, err := findCeph(ctx, &q)
	if err != nil {
		return ceph{}, err
	}
	next := ceph{
		Ceph:   proxmox.Ceph{Exists: true, Status: status.model()},
		epochs: cephEpochs{status.OSDs.Epoch, status.ElectionEpoch, status.Filesystems.Epoch}, layoutRead: q.reader.options.Now(),
	}
	if next.Status.Health == "" {
		return ceph{}, q.explain(q.target(q.hostPath("/ceph/status")), notTheAPI())
	}
	if last.Layout != nil && next.epochs == last.epochs && next.epochs.osds.Known() && next.layoutRead.Sub(last.layoutRead) < cephLayoutPeriod {
		next.Layout, next.layoutRead = last.Layout, last.layoutRead
		return next, nil
	}
	layoutCtx, cancel := context.WithTimeout(ctx, cephLayoutTimeout)
	defer cancel()
	next.Layout, err = getCephLayout(layoutCtx, q, len(status.Filesystems.Ranks) > 0)
	if err != nil && ctx.Err() == nil {
		next.LayoutFailure = health.Explain(err)
		q.reader.tracker.Miss(q.part, "layout", next.LayoutFailure)
		return next, nil
	}
	return next, err
}

// findCeph returns the status, and sets q.host to the host that gave it: the
// endpoint's if Ceph is installed there, and else the first that has it.
func findCeph(ctx context.Context, q *request) (cephStatus, error) {
	q.host = cmp.Or(q.cluster.Host(q.cluster.Local), &q.cluster.Hosts[0])
	status, err := getCephStatus(ctx, *q)
	if !refusedWith(err, "binary not installed") {
		return status, err
	}
	// Only the hosts that have Ceph announce their version of it.
	versions, err := getObject[struct {
		Hosts map[string]struct{} `json:"node"`
	}](ctx, q.endpoint, "/cluster/ceph/metadata?scope=versions")
	if err != nil {
		return status, err
	}
	for _, name := range slices.Sorted(maps.Keys(versions.Hosts)) {
		q.host = q.cluster.Host(name)
		if q.host == nil || q.host.State != proxmox.Online {
			continue
		}
		status, err = getCephStatus(ctx, *q)
		if !refusedWith(err, "binary not installed") {
			return status, err
		}
	}
	return status, errUnsupported
}

func getCephStatus(ctx context.Context, q request) (cephStatus, error) {
	status, err := getObject[cephStatus](ctx, q.endpoint, q.hostPath("/ceph/status"))
	switch {
	// Older versions do not say what is missing. The file is the whole cluster's.
	case refusedWith(err, "configuration not initialized") && (refusedWith(err, "ceph.conf") || !refusedWith(err, "missing")):
		return status, errUnsupported
	case refusedWith(err, "got timeout"):
		explained := *health.Explain(err)
		explained.Fix = "Ceph's monitors do not answer. Without a majority of them all I/O on Ceph stops; on their hosts, check: systemctl status 'ceph-mon@*'"
		return status, &explained
	}
	return status, err
}

// refusedWith reports whether Proxmox failed the call with these words. It has no
// status of its own for a feature that is not there.
func refusedWith(err error, text string) bool {
	return health.Status(err) == http.StatusInternalServerError && strings.Contains(health.Explain(err).Cause, text)
}

// The details of the check OSD_FLAGS are the only place that shows these flags.
var cephFlagsLine = regexp.MustCompile(`^(?:device class '(.+)'|(?:\S+ )?(\S+)) has flags (.*)$`)

func (s *cephStatus) model() *proxmox.CephStatus {
	levels := map[loose.Text]string{"HEALTH_OK": proxmox.CephOK, "HEALTH_WARN": proxmox.CephWarn, "HEALTH_ERR": proxmox.CephError}
	status := &proxmox.CephStatus{Health: levels[s.Health.Status], ManagerUp: s.Managers.Available.True()}
	for _, name := range slices.Sorted(maps.Keys(s.Health.Checks)) {
		check := s.Health.Checks[name]
		status.Checks = append(status.Checks, proxmox.CephCheck{
			Name: name, Severity: cmp.Or(levels[check.Severity], proxmox.CephWarn), Message: string(check.Summary.Message), Muted: check.Muted.True(),
		})
	}
	for _, state := range s.Groups.States {
		status.Groups = append(status.Groups, proxmox.CephGroups{State: string(state.Name), Count: state.Count.Int()})
	}
	if flags, ok := strings.CutSuffix(string(s.Health.Checks["OSDMAP_FLAGS"].Summary.Message), " flag(s) set"); ok {
		status.Flags = proxmox.ParseList(flags)
	}
	status.ItemFlags = map[string][]string{}
	status.ClassFlags = map[string][]string{}
	for _, detail := range s.Health.Checks["OSD_FLAGS"].Detail {
		switch match := cephFlagsLine.FindStringSubmatch(string(detail.Message)); {
		case match == nil:
		case match[1] != "":
			status.ClassFlags[match[1]] = proxmox.ParseList(match[3])
		default:
			status.ItemFlags[match[2]] = proxmox.ParseList(match[3])
		}
	}
	return status
}
