package server

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed templates/style.css
	styleSheet string
)

// frame is what every page has. Links are relative, so that a proxy can put the
// pages under a path prefix.
type frame struct {
	Title string
	Root  string // from this page to the overview
	JSON  string // from the overview to this page's facts
	Time  time.Time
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
		"nodeDetail":  func() bool { return s.NodeDetail },
		"nodePath":    nodePath,
		"percent":     words.Percent,
		"quantity":    words.Quantity,
		"known":       maybe.Of,
		"unit":        kube.Unit,
		"join":        strings.Join,
		"clock":       func(t time.Time) string { return t.Format("2006-01-02 15:04:05 UTC") },
	}
	// The style sheet is allowed by its hash, and nothing else is: no script, no frame, no other site.
	hash := sha256.Sum256([]byte(styleSheet))
	return &pages{
		templates: template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "templates/*.html")),
		policy: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) +
			"'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
	}
}

func nodePath(kubeCluster, node string) string {
	return "clusters/" + url.PathEscape(kubeCluster) + "/nodes/" + url.PathEscape(node)
}

// page is the data of a template.
type page interface{ Frame() frame }

// Frame gives the layout the frame of any page.
func (f frame) Frame() frame { return f }

func (s *server) sendPage(w http.ResponseWriter, name string, data page) {
	p := s.pages()
	var body strings.Builder
	if err := p.templates.ExecuteTemplate(&body, name, data); err != nil {
		s.Logger.Error("A page could not be drawn", "page", name, "err", err)
		http.Error(w, "The page could not be drawn, which is a bug; the log has the cause", http.StatusInternalServerError)
		return
	}
	setViewHeaders(w, "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", p.policy)
	// Escaping leaves bidi overrides, with which one name could pass for another.
	if _, err := io.WriteString(w, words.PrintableLines(body.String())); err != nil {
		s.Logger.Debug("A page was not sent in full", "err", err)
	}
}
