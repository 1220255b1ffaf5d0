package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

const (
	// samplePeriod is how often a host writes its statistics. A node's figures are no older.
	samplePeriod = 10 * time.Second
	// focusedFindings of each kind are on a page about one thing.
	focusedFindings = 50
	maxMatches      = 100
	maxQueryLength  = 300 // a node's name has up to 253 bytes
)

// view is one request for a page, and the snapshot that answers it.
type view struct {
	*server
	query    url.Values
	snapshot *stack.Snapshot
	index    report.Index
	links    *links
}

// enabled reports whether the collector is on, which is when it can be asked for.
func (s *server) enabled(collector string) bool {
	_, err := s.Collectors.Filter([]string{collector}, nil)
	return err == nil
}

func (s *server) checkOptions() check.Options {
	return check.Options{Enabled: s.enabled, PodNames: s.NodeDetail}
}

// snapshot takes a read of Proxmox that is newer than maxAge in place of its own. A verdict must not.
func (s *server) snapshot(r *http.Request, maxAge time.Duration) *stack.Snapshot {
	return s.Sources.RecentSnapshot(r.Context(), s.Collectors.Needs(), maxAge)
}

func (s *server) newView(r *http.Request, maxAge time.Duration) *view {
	v := &view{server: s, query: r.URL.Query(), snapshot: s.snapshot(r, maxAge)}
	v.index = report.NewIndex(v.snapshot, s.enabled)
	v.links = newLinks(v.index)
	return v
}

func (v *view) frame(title, json string) frame {
	return frame{Title: title, JSON: json, Time: v.snapshot.Time.UTC()}
}

// front serves the pages at /, which their parameters tell apart.
func (s *server) front(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	draw, maxAge := (*view).overview, time.Duration(0)
	switch {
	case query.Get("q") != "":
		draw, maxAge = (*view).search, samplePeriod
	case query.Get("node") != "":
		draw, maxAge = func(v *view) (page, error) { return v.node(query.Get("kube_cluster"), query.Get("node")) }, samplePeriod
	case query.Get("workload") != "":
		draw = (*view).workload
	case query.Get("pve_host") != "":
		draw = (*view).host
	}
	s.respond(w, r, s.newView(r, maxAge), draw)
}

func (s *server) nodeDetail(w http.ResponseWriter, r *http.Request) {
	node := report.Subject{KubeCluster: r.PathValue("kube_cluster"), Node: r.PathValue("node")}
	if !s.NodeDetail {
		s.sendPage(w, r, http.StatusForbidden, failurePage{
			frame: frame{Title: "Node detail is off"}, Message: nodeDetailOff + ".", Matches: []report.Entry{{Subject: node, Kind: "node, without detail", Name: node.Node}},
		})
		return
	}
	s.respond(w, r, s.newView(r, samplePeriod), func(v *view) (page, error) { return v.node(node.KubeCluster, node.Node) })
}

func (s *server) respond(w http.ResponseWriter, r *http.Request, v *view, draw func(*view) (page, error)) {
	p, err := draw(v)
	status := http.StatusOK
	if err != nil {
		status, p = v.failure(err)
	}
	s.sendPage(w, r, status, p)
}

// overviewPage shows the whole stack, or one cluster.
type overviewPage struct {
	frame
	*report.Outline
	Findings findings
	Sources  []report.Source
}

func (overviewPage) template() string { return "overview.html" }

// overview sums up a large stack. What that leaves out is on the page of each host and cluster.
func (v *view) overview() (page, error) {
	title, limits := "Overview", report.Limits{Findings: 5, Guests: 90, Nodes: 30}
	var focus report.Subject
	if name := v.query.Get("pve_cluster"); name != "" {
		title, focus.PVECluster, limits.Findings = "Proxmox cluster "+name, name, focusedFindings
	} else if name := v.query.Get("kube_cluster"); name != "" {
		title, focus.KubeCluster, limits = "Kubernetes cluster "+name, name, report.Limits{Findings: focusedFindings}
	}
	focused := focus != report.Subject{}
	if focused && !slices.ContainsFunc(v.index, func(e report.Entry) bool { return e.Subject == focus }) {
		return nil, notFound("cluster", cmp.Or(focus.PVECluster, focus.KubeCluster))
	}
	facts := report.New(v.snapshot, v.enabled)
	if focused {
		facts.Focus(focus)
	}
	outline := facts.Outline(limits)
	return overviewPage{frame: v.frame(title, "api/v1/stack"), Outline: outline, Findings: v.links.findings(outline), Sources: facts.Sources}, nil
}

// nodePage shows the answer of report --node, and node detail if that is on.
type nodePage struct {
	frame
	*report.NodeReport
	Detail                                     *report.NodeDetail
	Findings                                   findings
	Troubled, Cordoned, PodsKnown, EventsKnown bool
}

func (nodePage) template() string { return "node.html" }

func (v *view) node(kubeCluster, name string) (page, error) {
	var p nodePage
	var err error
	if v.NodeDetail {
		p.Detail, err = report.Detail(v.snapshot, v.enabled, kubeCluster, name)
	} else {
		p.NodeReport, err = report.ForNode(v.snapshot, v.enabled, kubeCluster, name)
	}
	if err != nil {
		return nil, nodeRefusal(err, name)
	}
	p.frame = v.frame("Node "+name, "")
	if d := p.Detail; d != nil {
		p.NodeReport, p.JSON = &d.NodeReport, "api/v1/"+nodePath(d.KubeCluster, d.Name)
		p.Cordoned, p.PodsKnown, p.EventsKnown = d.Unschedulable == maybe.Yes, d.Pods != nil, d.Events != nil
	}
	p.Findings = v.links.findings(report.OutlineOf(p.NodeReport.Findings, focusedFindings))
	p.Troubled = slices.ContainsFunc(p.NodeReport.Findings, func(f report.Finding) bool { return f.Severity != check.Info })
	return p, nil
}

// workloadPage shows where a workload runs.
type workloadPage struct {
	frame
	report.Spread
	Workload report.Subject
	Findings findings
}

func (workloadPage) template() string { return "workload.html" }

func (v *view) workload() (page, error) {
	given := func(parameter, value string) bool { return cmp.Or(v.query.Get(parameter), value) == value }
	name := v.query.Get("workload")
	matches := slices.DeleteFunc(slices.Clone(v.index), func(e report.Entry) bool {
		return e.Workload != name || !given("kube_cluster", e.KubeCluster) || !given("namespace", e.Namespace) || !given("workload_kind", e.WorkloadKind)
	})
	switch {
	case len(matches) == 0:
		return nil, notFound("workload", name)
	case len(matches) > 1:
		return nil, &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("more than one workload is named %q", name), name: name}
	}
	workload, facts := matches[0], report.New(v.snapshot, v.enabled)
	facts.Focus(workload.Subject)
	return workloadPage{
		frame: v.frame(workload.Kind+" "+workload.Name, ""), Workload: workload.Subject,
		Spread: report.SpreadOf(v.snapshot, v.enabled, workload.Subject), Findings: v.links.findings(report.OutlineOf(facts.Findings, focusedFindings)),
	}, nil
}

// searchPage lists what has a name.
type searchPage struct {
	frame
	Matches []report.Entry
	More    int
	Sources []report.Source
}

func (searchPage) template() string { return "search.html" }

func (v *view) search() (page, error) {
	query := v.query.Get("q")
	if len(query) > maxQueryLength {
		return nil, &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("a search may have %d characters", maxQueryLength)}
	}
	matches := v.index.Search(query)
	shown := min(len(matches), maxMatches)
	p := searchPage{frame: v.frame("Search", ""), Matches: matches[:shown], More: len(matches) - shown, Sources: report.SourcesOf(v.snapshot)}
	p.Query = query
	return p, nil
}
