package server

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// overviewPage is what the page at / shows.
type overviewPage struct {
	frame
	*report.Outline
	Sources []report.Source
	Focused bool
}

// nodePage is what a node's page shows.
type nodePage struct {
	frame
	*report.NodeDetail
	Cordoned, PodsKnown, EventsKnown bool
}

// enabled reports whether the collector is on, which is when it can be asked for.
func (s *server) enabled(collector string) bool {
	_, err := s.Collectors.Filter([]string{collector}, nil)
	return err == nil
}

func (s *server) stackReport(r *http.Request) *report.Report {
	return report.New(s.Sources.Snapshot(r.Context(), s.Collectors.Needs()), s.enabled)
}

func (s *server) stackJSON(w http.ResponseWriter, r *http.Request) {
	sendJSON(s, w, s.stackReport(r))
}

// overview sums up a large stack. What that leaves out is on the same page,
// narrowed to one host or one Kubernetes cluster.
func (s *server) overview(w http.ResponseWriter, r *http.Request) {
	facts, query := s.stackReport(r), r.URL.Query()
	page := overviewPage{frame: frame{Title: "Overview", Root: "./", Time: facts.Time, JSON: "api/v1/stack"}, Sources: facts.Sources}
	limits := report.Limits{Findings: 5, Guests: 90, Nodes: 30}

	focus := report.Subject{PVECluster: query.Get("pve_cluster"), PVEHost: query.Get("pve_host"), KubeCluster: query.Get("kube_cluster")}
	if focus != (report.Subject{}) {
		if !facts.Focus(focus) {
			sendError(w, http.StatusNotFound, "No such host or Kubernetes cluster; the overview lists them")
			return
		}
		page.Focused, page.Title, limits = true, "Host "+focus.PVEHost, report.Limits{Findings: 50}
		if focus.PVEHost == "" {
			page.Title = "Kubernetes cluster " + focus.KubeCluster
		}
	}
	page.Outline = facts.Outline(limits)
	s.sendPage(w, "overview.html", page)
}

func (s *server) nodeJSON(w http.ResponseWriter, r *http.Request) {
	if detail := s.nodeDetail(w, r); detail != nil {
		sendJSON(s, w, detail)
	}
}

func (s *server) node(w http.ResponseWriter, r *http.Request) {
	if detail := s.nodeDetail(w, r); detail != nil {
		s.sendPage(w, "node.html", nodePage{
			frame:      frame{Title: "Node " + detail.Name, Root: "../../../", Time: detail.Time, JSON: "api/v1/" + nodePath(detail.KubeCluster, detail.Name)},
			NodeDetail: detail, Cordoned: detail.Unschedulable == maybe.Yes, PodsKnown: detail.Pods != nil, EventsKnown: detail.Events != nil,
		})
	}
}

// nodeDetail returns nil if it has replied with an error.
func (s *server) nodeDetail(w http.ResponseWriter, r *http.Request) *report.NodeDetail {
	if !s.NodeDetail {
		sendError(w, http.StatusForbidden, "Node detail shows pod names and event messages; start the exporter with --web.enable-node-detail")
		return nil
	}
	snapshot := s.Sources.RecentSnapshot(r.Context(), s.Collectors.Needs(), 10*time.Second)
	detail, err := report.Detail(snapshot, s.enabled, r.PathValue("kube_cluster"), r.PathValue("node"))
	switch {
	case errors.Is(err, report.ErrNoSuchNode):
		sendError(w, http.StatusNotFound, err.Error())
	case err != nil:
		sendError(w, http.StatusServiceUnavailable, err.Error())
	}
	return detail
}

func sendJSON[T *report.Report | *report.NodeDetail](s *server, w http.ResponseWriter, facts T) {
	var body bytes.Buffer
	if err := report.WriteJSON(&body, facts); err != nil {
		s.Logger.Error("Cannot write a reply as JSON", "err", err)
		sendError(w, http.StatusInternalServerError, "Cannot write the reply as JSON: "+err.Error())
		return
	}
	setViewHeaders(w, "application/json")
	if _, err := body.WriteTo(w); err != nil {
		s.Logger.Debug("A reply was not sent in full", "err", err)
	}
}

func setViewHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}
