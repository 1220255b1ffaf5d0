package server

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed templates/style.css
	styleSheet string
)

// frame is what every page has.
type frame struct {
	Title string
	JSON  string // from the overview to this page's facts; empty for none
	Query string // in the search field
	Time  time.Time
}

// page is the data of a template.
type page interface {
	Frame() frame
	template() string
}

// Frame gives the layout the frame of any page.
func (f frame) Frame() frame { return f }

// document is a page in the layout. Links are relative, so that a proxy can put
// the pages under a path prefix.
type document struct {
	frame
	Root string // from this page to the overview, and the base of its links
	Body template.HTML
}

// pages are parsed when the first is asked for, which most exporters never are.
type pages struct {
	templates *template.Template
	policy    string
}

func (s *server) parsePages() *pages {
	functions := template.FuncMap{
		"style":       func() template.CSS { return template.CSS(styleSheet) },
		"metricsPath": func() string { return strings.TrimPrefix(s.MetricsPath, "/") },
		"href":        s.href,
		"host": func(pveCluster, name string) report.Subject {
			return report.Subject{PVECluster: pveCluster, PVEHost: name}
		},
		"pveCluster":     func(name string) report.Subject { return report.Subject{PVECluster: name} },
		"kubeCluster":    func(name string) report.Subject { return report.Subject{KubeCluster: name} },
		"wholeProcess":   func() string { return report.WholeProcessNote },
		"tokenVariables": func() []string { return s.Programs().TokenVariables },
		"tone":           tone,
		"text":           func(word report.Word) string { return string(word) },
		"isYes":          func(b maybe.Bool) bool { return b == maybe.Yes },
		// A query comes from url.Values, which has escaped it already.
		"query":    func(encoded string) template.URL { return template.URL(encoded) },
		"sentence": words.Sentence,
		"plural":   words.Plural,
		"percent":  words.Percent,
		"quantity": words.Quantity,
		"known":    maybe.Of,
		"unit":     kube.Unit,
		"join":     strings.Join,
		"clock":    func(t time.Time) string { return t.Format("2006-01-02 15:04:05 UTC") },
	}
	// The style sheet is allowed by its hash, and nothing else is: no script, no frame, no other site.
	hash := sha256.Sum256([]byte(styleSheet))
	return &pages{
		templates: template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/*.html")),
		policy: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
			"'; img-src data:; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
	}
}

// tone is the class that colors a verdict.
func tone(answer outage.Answer) string {
	if answer == outage.AtACost {
		return "costly"
	}
	return string(answer)
}

func (p *pages) draw(r *http.Request, data page) (string, error) {
	var body, whole strings.Builder
	if err := p.templates.ExecuteTemplate(&body, data.template(), data); err != nil {
		return "", err
	}
	root := cmp.Or(strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0)), "./")
	err := p.templates.ExecuteTemplate(&whole, "layout.html", document{frame: data.Frame(), Root: root, Body: template.HTML(body.String())})
	return whole.String(), err
}

func (s *server) sendPage(w http.ResponseWriter, r *http.Request, status int, data page) {
	p := s.pages()
	body, err := p.draw(r, data)
	if err != nil {
		s.Logger.Error("A page could not be drawn", "page", data.template(), "err", err)
		http.Error(w, "The page could not be drawn, which is a bug; the log has the cause", http.StatusInternalServerError)
		return
	}
	setViewHeaders(w, "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.policy)
	w.WriteHeader(status)
	// Escaping leaves bidi overrides, with which one name could pass for another.
	if _, err := io.WriteString(w, words.PrintableLines(body)); err != nil {
		s.Logger.Debug("A page was not sent in full", "err", err)
	}
}
