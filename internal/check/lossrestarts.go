package check

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator/longhorn"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

// leastMerged is the fewest causes that share a finding.
const leastMerged = 3

// merging puts many routine causes into one finding, so that they do not bury the others.
type merging struct {
	stopOf func(outage.Cause) (stop outage.WorkloadStop, routine bool)
	word   func(*run, []outage.WorkloadStop) (message, fix prose.Text)
}

func mergedBy[C outage.Cause](
	stopOf func(C) (outage.WorkloadStop, bool), word func(*run, []outage.WorkloadStop) (message, fix prose.Text),
) *merging {
	return &merging{word: word, stopOf: func(c outage.Cause) (outage.WorkloadStop, bool) {
		if cause, ok := c.(C); ok {
			return stopOf(cause)
		}
		return outage.WorkloadStop{}, false
	}}
}

// addMerged adds one finding for the routine causes of each cluster, accepted ones apart, and returns the other causes.
func (r *run) addMerged(causes []outage.Cause) (rest []outage.Cause) {
	if r.check.Merge == nil {
		return causes
	}
	type groupKey struct {
		kube     *outage.KubeOutcome
		accepted bool
	}
	groups, keys := map[groupKey][]outage.WorkloadStop{}, map[int]groupKey{}
	for i, c := range causes {
		if stop, routine := r.check.Merge.stopOf(c); routine {
			keys[i] = groupKey{stop.Kube, r.Accepts(c.Key())}
			groups[keys[i]] = append(groups[keys[i]], stop)
		}
	}
	done := map[groupKey]bool{}
	for i, c := range causes {
		switch key := keys[i]; {
		case len(groups[key]) < leastMerged:
			rest = append(rest, c)
		case !done[key]:
			done[key] = true
			message, fix := r.check.Merge.word(r, groups[key])
			r.addAs(r.severityOf(c), key.kube.Subject(), message, fix)
			r.findings[len(r.findings)-1].Accepted = key.accepted
		}
	}
	return rest
}

func restartsByItself(c outage.OnlyPodStops) (outage.WorkloadStop, bool) {
	return c.WorkloadStop, c.Restarts && widerEffect(c.WorkloadStop) == nil
}

func restartsInDrain(c outage.WorkloadRestarts) (outage.WorkloadStop, bool) {
	return c.WorkloadStop, widerEffect(c.WorkloadStop) == nil
}

func (r *run) workloadNames(stops []outage.WorkloadStop) prose.Text {
	source := stops[0].Kube.Cluster.Source
	return r.of(source, list(stops, func(s outage.WorkloadStop) prose.Text {
		return prose.Name(s.Workload.Namespace+"/"+s.Workload.Name, workloadSubject(source, s.Workload.Workload))
	}))
}

func onlyPodsRestart(r *run, stops []outage.WorkloadStop) (message, fix prose.Text) {
	return say("%s interrupts %d workloads of one pod until they restart elsewhere: %s.", r.losing(stops[0].Kube.Hosts...), len(stops),
			r.workloadNames(stops)),
		say("That takes about six minutes. A drain moves them in seconds.")
}

func workloadsRestart(r *run, stops []outage.WorkloadStop) (message, fix prose.Text) {
	return say("The drain interrupts %d workloads until they start on other nodes: %s.", len(stops), r.workloadNames(stops)),
		say("Give a workload that must not pause a replica on another host.")
}

// isMonitoring goes by the names that the usual charts and operators give to what an alert passes through.
func isMonitoring(w kube.Workload) bool {
	if w.Kind == "StatefulSet" && strings.HasPrefix(w.Name, "prometheus-") {
		return true
	}
	names := []string{"prometheus-server", "alertmanager", "vmsingle-", "vmalert-", "vmagent-", "pvestack-exporter"}
	return w.Name == "prometheus" || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(w.Name, name) })
}

// widerEffect returns a sentence about what else stops with a workload, or nothing.
func widerEffect(stop outage.WorkloadStop) prose.Text {
	if isMonitoring(stop.Workload.Workload) {
		return say("It is a part of the monitoring, so alerts may not reach you meanwhile.")
	}
	if volume := stop.Kube.Volumes.Of.Longhorn.Volume(stop.Workload.Name); volume != nil && stop.Workload.Kind == longhorn.ShareManagerKind {
		return say("It serves the volume %s, so every pod that uses that stalls meanwhile.", volume.Subject().String())
	}
	return nil
}
