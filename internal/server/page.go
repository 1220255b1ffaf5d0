package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

const (
	// samplePeriod is how often a host writes its statistics. A node's figures are no older.
	samplePeriod = 10 * time.Second
	// focusedFindings of each kind are on a page about one thing.
	focusedFindings = 50
	maxMatches      = 100
	maxQueryLength  = 300 // a node's name has up to 253 bytes
)

// view is one request for a page or JSON, and the assessment that answers it.
type view struct {
	*server
	*assessment.Assessment
	request *http.Request
	query   url.Values
	model   *outage.Model
	index   func() index
}

// newView takes a read of Proxmox that is newer than maxAge in place of its own. A verdict must not.
// If it returns nil, it has replied.
func (s *server) newView(w http.ResponseWriter, r *http.Request, maxAge time.Duration) *view {
	a, err := s.Assessments.Get(r.Context(), maxAge)
	if err != nil {
		s.fail(w, r, http.StatusServiceUnavailable, err.Error())
		return nil
	}
	return &view{
		server: s, Assessment: a, request: r, query: r.URL.Query(), model: a.Model(),
		index: sync.OnceValue(func() index { return newIndex(a.Snapshot, a.Options.Enabled) }),
	}
}

func (v *view) frame(title, json string) frame {
	return frame{Title: title, JSON: json, Time: v.Snapshot.Time.UTC()}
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
	case query.Has("advice"):
		draw = (*view).advicePage
	case query.Has("plan"):
		draw = (*view).patchDay
	case query.Get("pve_host") != "" || query.Get("vmid") != "":
		draw = (*view).host
	}
	s.respond(w, r, maxAge, draw)
}

func (s *server) nodeDetail(w http.ResponseWriter, r *http.Request) {
	node := report.Subject{KubeCluster: r.PathValue("kube_cluster"), Node: r.PathValue("node")}
	if !s.NodeDetail {
		s.sendPage(w, r, http.StatusForbidden, failurePage{
			frame: frame{Title: "Node detail is off"}, Message: nodeDetailOff + ".", Matches: []entry{{Subject: node, Kind: "node, without detail", Name: node.Node}},
		})
		return
	}
	s.respond(w, r, samplePeriod, func(v *view) (page, error) { return v.node(node.KubeCluster, node.Node) })
}

func (s *server) respond(w http.ResponseWriter, r *http.Request, maxAge time.Duration, draw func(*view) (page, error)) {
	v := s.newView(w, r, maxAge)
	if v == nil {
		return
	}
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
	// PlanQuery leads to the plan for the hosts that are shown; empty if there can be none.
	PlanQuery string
	Plan      *report.Plan // nil on a large stack, where it would slow the page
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
	isFocused := focus != report.Subject{}
	if isFocused && !slices.ContainsFunc(v.index(), func(e entry) bool { return e.Subject == focus }) {
		return nil, notFound("cluster", cmp.Or(focus.PVECluster, focus.KubeCluster))
	}
	facts := report.New(v.Assessment)
	if isFocused {
		focusOn(facts, focus)
	}
	outline := facts.Outline(limits)
	p := overviewPage{frame: v.frame(title, "api/v1/stack"), Outline: outline, Findings: listed(outline), Sources: facts.Sources}
	if len(v.Losses) == 0 || focus.KubeCluster != "" {
		return p, nil
	}
	p.PlanQuery = v.planQuery()
	if v.Small() {
		// The page is of use without the table, and the plan's own page says why there is none.
		if rounds, err := v.askedPlan(); err == nil {
			p.Plan = report.NewPlan(rounds, *v.Programs())
		}
	}
	return p, nil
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
		p.Detail, err = report.Detail(v.Snapshot, v.Assessment.Options, kubeCluster, name)
	} else {
		p.NodeReport, err = report.ForNode(v.Snapshot, v.Assessment.Options, kubeCluster, name)
	}
	if err != nil {
		return nil, nodeRefusal(err, name)
	}
	p.frame = v.frame("Node "+name, "")
	if d := p.Detail; d != nil {
		p.NodeReport, p.JSON = &d.NodeReport, "api/v1/"+nodePath(d.KubeCluster, d.Name)
		p.Cordoned, p.PodsKnown, p.EventsKnown = d.Unschedulable == maybe.Yes, d.Pods != nil, d.Events != nil
	}
	p.Findings = focused(p.NodeReport.Findings)
	p.Troubled = slices.ContainsFunc(p.NodeReport.Findings, func(f report.Finding) bool { return f.Severity != check.Info })
	return p, nil
}

// workloadPage shows where a workload runs.
type workloadPage struct {
	frame
	spread
	Workload report.Subject
	// Reboots is what stands in the way of a reboot of its hosts, and Findings is the rest.
	Reboots, Findings findings
}

func (workloadPage) template() string { return "workload.html" }

func (v *view) workload() (page, error) {
	given := func(parameter, value string) bool { return cmp.Or(v.query.Get(parameter), value) == value }
	name := v.query.Get("workload")
	matches := slices.DeleteFunc(slices.Clone(v.index()), func(e entry) bool {
		return e.Workload != name || !given("kube_cluster", e.KubeCluster) || !given("namespace", e.Namespace) || !given("workload_kind", e.WorkloadKind)
	})
	switch {
	case len(matches) == 0:
		return nil, notFound("workload", name)
	case len(matches) > 1:
		return nil, &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("more than one workload is named %q", name), name: name}
	}
	workload, facts := matches[0], report.New(v.Assessment)
	focusOn(facts, workload.Subject)
	reboots := v.rebootFindings(workload.Subject)
	return workloadPage{
		frame: v.frame(workload.Kind+" "+workload.Name, ""), Workload: workload.Subject,
		spread: spreadOf(v.Snapshot, v.index(), workload.Subject), Reboots: reasons(reboots), Findings: focused(without(facts.Findings, reboots)),
	}, nil
}

// searchPage lists what has a name.
type searchPage struct {
	frame
	Matches []entry
	More    int
	Sources []report.Source
}

func (searchPage) template() string { return "search.html" }

func (v *view) search() (page, error) {
	query := v.query.Get("q")
	if len(query) > maxQueryLength {
		return nil, &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("a search may have %d characters", maxQueryLength)}
	}
	matches := v.index().search(query)
	shown := min(len(matches), maxMatches)
	p := searchPage{frame: v.frame("Search", ""), Matches: matches[:shown], More: len(matches) - shown, Sources: report.SourcesOf(v.Snapshot)}
	p.Query = query
	return p, nil
}
