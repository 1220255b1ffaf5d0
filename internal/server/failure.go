package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const nodeDetailOff = "Node detail shows pod names and event messages; start the exporter with --web.enable-node-detail"

// refusal is why a request cannot be answered, with the status that says so.
type refusal struct {
	status  int
	message string
	name    string // that was asked for, to offer what else has it
}

func (r *refusal) Error() string { return r.message }

func notFound(kind, name string) error {
	return &refusal{status: http.StatusNotFound, message: fmt.Sprintf("there is no %s %.253q", kind, name), name: name}
}

func nodeRefusal(err error, name string) error {
	if errors.Is(err, report.ErrNoSuchNode) {
		return &refusal{status: http.StatusNotFound, message: err.Error(), name: name}
	}
	return err
}

// refusalOf takes any other error to come from a source or a collector that is not there.
func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return &refusal{status: http.StatusServiceUnavailable, message: err.Error()}
}

// failurePage says why there is no page, and leads on.
type failurePage struct {
	frame
	Message string
	Matches []entry
	Sources []report.Source // one that is down may be the cause
}

func (failurePage) template() string { return "failure.html" }

func newFailurePage(status int, message string) failurePage {
	return failurePage{frame: frame{Title: http.StatusText(status)}, Message: words.Sentence(secret.Remove(message))}
}

func (v *view) failure(err error) (int, page) {
	r := refusalOf(err)
	p := newFailurePage(r.status, r.message)
	if r.status != http.StatusServiceUnavailable { // that has the source's error already
		p.Sources = report.SourcesOf(v.Snapshot)
	}
	if len(r.name) <= maxQueryLength {
		matches := v.index().search(r.name)
		p.Matches, p.Query = matches[:min(len(matches), maxMatches)], r.name
	}
	return r.status, p
}

// fail replies with a page to a browser, and with a line to any other client.
func (s *server) fail(w http.ResponseWriter, r *http.Request, status int, message string) {
	if isBrowser(r) {
		s.sendPage(w, r, status, newFailurePage(status, message))
	} else {
		sendError(w, status, message)
	}
}

func isBrowser(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// withNotFoundPage leaves the routes as they are, which a pattern for all paths would not.
func (s *server) withNotFoundPage(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern == "" && isBrowser(r) {
			s.fail(w, r, http.StatusNotFound, "there is no such page")
			return
		}
		mux.ServeHTTP(w, r)
	}
}

// sendError replies with one line of text, which may quote a request or a source.
func sendError(w http.ResponseWriter, status int, message string) {
	http.Error(w, words.Printable(secret.Remove(message)), status)
}
