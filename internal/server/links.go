package server

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// href leads from the overview to the page of the most specific thing in a subject.
func (s *server) href(to report.Subject) string {
	switch {
	case to.Workload != "":
		return "./?" + url.Values{"kube_cluster": {to.KubeCluster}, "namespace": {to.Namespace}, "workload_kind": {to.WorkloadKind}, "workload": {to.Workload}}.Encode()
	case to.Node != "" && s.NodeDetail:
		return nodePath(to.KubeCluster, to.Node)
	case to.Node != "":
		return "./?" + url.Values{"kube_cluster": {to.KubeCluster}, "node": {to.Node}}.Encode()
	case to.VMID != 0:
		return fmt.Sprintf("./?%s#guest-%d", hostQuery(to), to.VMID)
	case to.PVEHost != "":
		return "./?" + hostQuery(to)
	case to.PVECluster != "":
		return "./?pve_cluster=" + url.QueryEscape(to.PVECluster)
	}
	return "./?kube_cluster=" + url.QueryEscape(to.KubeCluster)
}

func hostQuery(host report.Subject) string {
	return url.Values{"pve_cluster": {host.PVECluster}, "pve_host": {host.PVEHost}}.Encode()
}

func nodePath(kubeCluster, node string) string {
	return "clusters/" + url.PathEscape(kubeCluster) + "/nodes/" + url.PathEscape(node)
}

// namePattern matches a guest as the checks write it, with its VMID as the group,
// or else a word. One letter is more likely an article than a name.
var namePattern = regexp.MustCompile(`\b(?:VM|CT|[Gg]uest) (\d+)(?: \([^()]*\))?|\w[\w./-]*\w`)

// links finds the names in a sentence. Checks write plain text, so that a new one
// gets its links with no work.
type links struct {
	byName map[string][]*report.Entry
	byVMID map[string][]*report.Entry
}

func newLinks(index report.Index) *links {
	l := &links{byName: map[string][]*report.Entry{}, byVMID: map[string][]*report.Entry{}}
	for i := range index {
		e := &index[i]
		if e.VMID != 0 {
			vmid := strconv.Itoa(e.VMID)
			l.byVMID[vmid] = append(l.byVMID[vmid], e)
			continue
		}
		l.byName[e.Name] = append(l.byName[e.Name], e)
		if e.Kind == "host" {
			l.byName[hostName(e.Subject)] = []*report.Entry{e}
		}
	}
	return l
}

// span is a piece of a sentence.
type span struct {
	Text   string
	To     *report.Entry // what it names, if that is one thing
	Search string        // else what finds the things that it may name, if any
}

// spans splits a sentence about a subject.
func (l *links) spans(sentence string, about report.Subject) []span {
	var spans []span
	done := 0
	for _, match := range namePattern.FindAllStringSubmatchIndex(sentence, -1) {
		start, end := match[0], match[1]
		name, byKey := sentence[start:end], l.byName
		if match[2] >= 0 {
			name, byKey = sentence[match[2]:match[3]], l.byVMID
		}
		entries := prefer(byKey[name], func(e *report.Entry) bool {
			return e.PVECluster != "" && e.PVECluster == about.PVECluster && e.Node == "" || e.KubeCluster != "" && e.KubeCluster == about.KubeCluster
		})
		entries = prefer(entries, func(e *report.Entry) bool {
			return strings.EqualFold(sentence[max(start-len(e.Kind)-1, 0):start], e.Kind+" ")
		})
		if len(entries) == 0 {
			continue
		}
		link := span{Text: sentence[start:end], Search: name}
		if len(entries) == 1 {
			link.To = entries[0]
		}
		spans, done = append(spans, span{Text: sentence[done:start]}, link), end
	}
	return append(spans, span{Text: sentence[done:]})
}

// prefer returns the entries that fit, or all if none does.
func prefer(entries []*report.Entry, fits func(*report.Entry) bool) []*report.Entry {
	if !slices.ContainsFunc(entries, fits) {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *report.Entry) bool { return !fits(e) })
}

// findings are those of an outline, with their links.
type findings struct {
	Headline      string
	Serious, Info []finding
}

// finding is one finding or, if Hidden is not 0, stands for so many more of the last one's kind.
type finding struct {
	Severity     check.Severity
	Message, Fix []span
	Beneath      []finding
	Hidden       int
}

func (l *links) findings(o *report.Outline) findings {
	all := l.list(o.Groups)
	serious := len(all)
	if i := slices.IndexFunc(all, func(f finding) bool { return f.Severity == check.Info }); i >= 0 {
		serious = i
	}
	return findings{Headline: o.Headline, Serious: all[:serious], Info: all[serious:]}
}

func (l *links) list(groups []report.Group) []finding {
	var list []finding
	for _, g := range groups {
		for _, f := range g.Shown {
			list = append(list, finding{Severity: f.Severity, Message: l.spans(f.Message, f.Subject), Fix: l.spans(f.Fix, f.Subject), Beneath: l.list(g.Beneath)})
		}
		if g.Hidden > 0 {
			list = append(list, finding{Severity: g.Severity, Hidden: g.Hidden})
		}
	}
	return list
}
