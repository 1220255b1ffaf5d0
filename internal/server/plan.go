package server

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// plan plans the reboot of the named hosts, or of all.
func (v *view) plan(hosts ...string) (*plan.Plan, error) {
	upgrade, _ := strconv.ParseBool(v.query.Get("upgrade"))
	return plan.New(v.request.Context(), v.model, plan.Options{Options: v.Assessment.Options, Upgrade: upgrade}, hosts...)
}

// askedPlan plans each pve_host, or else the hosts of pve_cluster, or else all.
func (v *view) askedPlan() (*plan.Plan, error) {
	hosts, err := askedHosts(v.Snapshot, v.query)
	if err == nil && len(hosts) == 0 && v.query.Get("pve_cluster") != "" {
		hosts, err = hostsOf(v.Snapshot, v.query.Get("pve_cluster"))
	}
	if err != nil {
		return nil, err
	}
	return v.plan(hosts...)
}

// planQuery returns the parameters that askedPlan has gone by. It is never empty.
func (v *view) planQuery() string {
	query := url.Values{"plan": {"1"}}
	for _, name := range []string{"pve_cluster", "pve_host", "upgrade"} {
		query[name] = v.query[name]
	}
	return query.Encode()
}

// planFile gives what plan prints, in the format that output names. By default that is JSON.
func (s *server) planFile(w http.ResponseWriter, r *http.Request) {
	v := s.newView(w, r, 0)
	if v == nil {
		return
	}
	p, err := v.askedPlan()
	if err != nil {
		sendError(w, refusalOf(err).status, err.Error())
		return
	}
	switch v.query.Get("output") {
	case "", "json":
		sendJSON(s, w, report.NewPlan(p, *s.Programs()), nil)
	case "text":
		err = report.WritePlan(download(w, "plan.txt"), report.NewPlan(p, *s.Programs()), false)
	case "script":
		err = shell.WriteScript(download(w, "plan.sh"), p, *s.Programs())
	default:
		sendError(w, http.StatusBadRequest, "output must be json, text or script")
	}
	if err != nil {
		s.Logger.Debug("A plan was not sent in full", "err", err)
	}
}

// patchDayPage shows the order of the hosts, and each round.
type patchDayPage struct {
	frame
	Plan    *report.Plan
	Query   string // of this plan
	Upgrade bool
	Rounds  []round
}

func (patchDayPage) template() string { return "plan.html" }

func (v *view) patchDay() (page, error) {
	rounds, err := v.askedPlan()
	if err != nil {
		return nil, err
	}
	p := patchDayPage{Plan: report.NewPlan(rounds, *v.Programs()), Query: v.planQuery(), Upgrade: rounds.Options.Upgrade}
	p.frame = v.frame("Patch day", "api/v1/plan?"+p.Query)
	p.Rounds = newRounds(p.Plan)
	return p, nil
}

// round is a round of a plan, as a page shows it.
type round struct {
	*report.Round
	Query    string // of a plan for this host alone
	Findings findings
	// StepsElsewhere says that the page has too many steps already, and so links to those on the host's page.
	StepsElsewhere bool
}

// maxSteps is how many steps the page of a plan holds, unless the first round alone has more.
const maxSteps = 1000

func newRounds(p *report.Plan) []round {
	rounds := make([]round, len(p.Rounds))
	steps := 0
	for i := range rounds {
		r := &p.Rounds[i]
		steps += len(r.Steps)
		host := stack.Subject{PVECluster: string(r.PVECluster), PVEHost: string(r.PVEHost)}
		rounds[i] = round{Round: r, Query: hostQuery(host), Findings: reasons(r.Findings), StepsElsewhere: i > 0 && steps > maxSteps}
	}
	return rounds
}
