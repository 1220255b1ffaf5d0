package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// stackJSON gives the JSON of report, with --host for each pve_host.
func (s *server) stackJSON(w http.ResponseWriter, r *http.Request) {
	if v := s.newView(w, r, 0); v != nil {
		facts, err := v.stackReport()
		sendJSON(s, w, facts, err)
	}
}

func (v *view) stackReport() (*report.Report, error) {
	hosts, err := askedHosts(v.Snapshot, v.query)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return report.New(v.Assessment), nil
	}
	return v.loss(hosts...)
}

// askedHosts returns each pve_host as --host takes it.
func askedHosts(snapshot *stack.Snapshot, query url.Values) ([]string, error) {
	var names []string
	for _, name := range query["pve_host"] {
		host, err := findHost(snapshot, query.Get("pve_cluster"), name)
		if err != nil {
			return nil, err
		}
		names = append(names, hostName(host))
	}
	return names, nil
}

func hostsOf(snapshot *stack.Snapshot, pveCluster string) ([]string, error) {
	for _, source := range snapshot.Proxmox {
		if source.Name != pveCluster || source.Last == nil {
			continue
		}
		names := make([]string, len(source.Last.Hosts))
		for i := range names {
			names[i] = hostName(report.Subject{PVECluster: pveCluster, PVEHost: source.Last.Hosts[i].Name})
		}
		return names, nil
	}
	if i := slices.IndexFunc(snapshot.Proxmox, func(source *proxmox.Snapshot) bool { return source.Last == nil }); i >= 0 {
		return nil, fmt.Errorf("the hosts of Proxmox source %s have never been read; /api/v1/stack says why", snapshot.Proxmox[i].Name)
	}
	return nil, notFound("cluster", pveCluster)
}

func (s *server) nodeJSON(w http.ResponseWriter, r *http.Request) {
	if !s.NodeDetail {
		sendError(w, http.StatusForbidden, nodeDetailOff)
		return
	}
	if v := s.newView(w, r, samplePeriod); v != nil {
		name := r.PathValue("node")
		detail, err := report.Detail(v.Snapshot, v.Assessment.Options, r.PathValue("kube_cluster"), name)
		sendJSON(s, w, detail, nodeRefusal(err, name))
	}
}

// sendJSON replies with the facts, or with why there are none.
func sendJSON[T *report.Advice | *report.Backups | *report.Report | *report.Plan | *report.NodeDetail](
	s *server, w http.ResponseWriter, facts T, err error,
) {
	if err != nil {
		sendError(w, refusalOf(err).status, err.Error())
		return
	}
	setViewHeaders(w, "application/json")
	if err := report.WriteJSON(w, facts); err != nil {
		s.Logger.Error("Cannot write a reply as JSON", "err", err)
		sendError(w, http.StatusInternalServerError, "Cannot write the reply as JSON: "+err.Error())
	}
}

func setViewHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}
