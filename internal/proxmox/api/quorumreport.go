package api

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

const (
	// A host takes about 10 s to write its system report.
	reportTimeout = time.Minute
	// reportPeriod is how often the report is asked for while a QDevice is configured.
	reportPeriod = 5 * time.Minute
)

// qdeviceReport is all that is kept of a host's system report.
type qdeviceReport struct {
	proxmox.QDeviceReport
	clusterState string // as of the read; see describeMembership
	readAt       time.Time
}

// qdevicePart reads the one reply that shows a QDevice whose daemon is dead, and each host's contact with it.
func qdevicePart() *clusterPart[qdeviceReport] {
	return &clusterPart[qdeviceReport]{
		Name: proxmox.PartQDevice, Optional: true, Every: time.Minute, Lane: poll.Slow, Timeout: reportTimeout,
		When:  hasPeers[proxmox.Facts],
		Fetch: getQDeviceReport,
		Apply: func(f *proxmox.Facts, r qdeviceReport) { f.Quorum = f.Quorum.WithReport(r.QDeviceReport) },
	}
}

// describeMembership changes whenever an earlier report may no longer hold.
func describeMembership(c *proxmox.Cluster, hasDevice bool) string {
	state := []string{strconv.Itoa(c.ConfigVersion)}
	for i := range c.Hosts {
		if hasDevice {
			state = append(state, c.Hosts[i].State)
		}
	}
	return strings.Join(state, " ")
}

func getQDeviceReport(ctx context.Context, q request, last qdeviceReport) (qdeviceReport, error) {
	now := q.reader.options.Now()
	unchanged := last.clusterState == describeMembership(q.cluster, last.Configured)
	if unchanged && (!last.Configured || now.Sub(last.readAt) < reportPeriod) {
		return last, nil
	}
	q.host = cmp.Or(q.cluster.Host(q.cluster.Local), &q.cluster.Hosts[0])
	path := q.hostPath("/report")
	text, err := getObject[string](ctx, q.endpoint, path)
	if err != nil {
		return last, err
	}
	report, err := parseQDeviceReport(text, q.cluster.Hosts)
	if err != nil {
		return last, q.explain(q.target(path), err)
	}
	return qdeviceReport{report, describeMembership(q.cluster, report.Configured), now}, nil
}

var (
	// A member in `pvecm status`, as in "0x00000001  1  A,V,NMW 10.0.0.1 (local)". The flag V says that it gets the vote.
	memberLine = regexp.MustCompile(`(?m)^0x([0-9a-f]{8}) +\d+ +(\S+) `)
	// The device itself has node ID 0. It shows how many votes it has only while it gives none.
	deviceLine  = regexp.MustCompile(`(?m)^0x00000000 +(\d+) +Qdevice(?: \(votes (\d+)\))?`)
	deviceBlock = regexp.MustCompile(`(?m)^\s*device\s*\{`)
	algorithm   = regexp.MustCompile(`(?m)^\s*algorithm:\s*(\w+)`)
)

func parseQDeviceReport(text string, hosts []proxmox.Host) (proxmox.QDeviceReport, error) {
	_, status, _ := strings.Cut(text, "\n# pvecm status")
	status, _, _ = strings.Cut(status, "\n# ")
	// The config can have comments that look like the start of a section, so it is taken up to the next heading.
	_, config, _ := strings.Cut(text, "\n# cat /etc/pve/corosync.conf")
	config, _, _ = strings.Cut(config, "\n==== ")
	if !strings.Contains(config, "nodelist") {
		return proxmox.QDeviceReport{}, errors.New("the system report lacks corosync.conf")
	}
	report := proxmox.QDeviceReport{Configured: deviceBlock.MatchString(config), GetsVote: map[string]bool{}}
	if !report.Configured {
		return report, nil
	}
	report.Votes = 1
	if match := algorithm.FindStringSubmatch(config); match != nil {
		report.Votes = proxmox.DeviceVotes(match[1], len(hosts))
	}
	if match := deviceLine.FindStringSubmatch(status); match != nil {
		votes, _ := strconv.ParseUint(cmp.Or(match[2], match[1]), 10, 16)
		report.Votes = cmp.Or(int(votes), report.Votes)
	}
	for _, match := range memberLine.FindAllStringSubmatch(status, -1) {
		id, _ := strconv.ParseUint(match[1], 16, 32)
		if i := slices.IndexFunc(hosts, func(h proxmox.Host) bool { return h.ID == int(id) }); i >= 0 && id != 0 {
			report.GetsVote[hosts[i].Name] = slices.Contains(strings.Split(match[2], ","), "V")
		}
	}
	return report, nil
}
