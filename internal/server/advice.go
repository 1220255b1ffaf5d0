package server

import (
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/advice"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/report"
)

// advice works out the moves for the whole stack. With copy_disks it moves guests with local disks too.
func (v *view) advice() (*report.Advice, error) {
	options := v.Assessment.Options
	asked := advice.Options{Terms: options.Terms, CopyDisks: v.copiesDisks(), Earlier: v.Losses}
	found, err := advice.New(v.request.Context(), v.model, asked)
	if err != nil {
		return nil, err
	}
	return report.NewAdvice(found, options, *v.Programs()), nil
}

func (v *view) copiesDisks() bool {
	copies, _ := strconv.ParseBool(v.query.Get("copy_disks"))
	return copies
}

// adviceFile gives what advise prints, in the format that output names. By default that is JSON.
func (s *server) adviceFile(w http.ResponseWriter, r *http.Request) {
	v := s.newView(w, r, 0)
	if v == nil {
		return
	}
	output := v.query.Get("output")
	if output != "" && output != "json" && output != "text" && output != "script" {
		sendError(w, http.StatusBadRequest, "output must be json, text or script")
		return
	}
	a, err := v.advice()
	switch {
	case err != nil || output == "" || output == "json":
		sendJSON(s, w, a, err)
		return
	case output == "text":
		err = report.WriteAdvice(download(w, "advice.txt"), a, false)
	default:
		err = report.WriteAdviceScript(download(w, "advice.sh"), a)
	}
	if err != nil {
		s.Logger.Debug("An advice was not sent in full", "err", err)
	}
}

// download has a browser save the reply as a file.
func download(w http.ResponseWriter, name string) io.Writer {
	setViewHeaders(w, "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", "attachment; filename="+name)
	return w
}

// advicePage shows the moves after which any host can fail.
type advicePage struct {
	frame
	Advice    *report.Advice
	Tone      outage.Answer
	Findings  findings
	CopyDisks bool
	Options   string // the parameters that the advice has gone by; never empty
}

func (advicePage) template() string { return "advice.html" }

func (v *view) advicePage() (page, error) {
	a, err := v.advice()
	if err != nil {
		return nil, err
	}
	p := advicePage{Advice: a, Tone: a.Answer(), Findings: focused(a.Findings), CopyDisks: v.copiesDisks()}
	p.Options = url.Values{"copy_disks": {strconv.FormatBool(p.CopyDisks)}}.Encode()
	p.frame = v.frame("Advice", "api/v1/advice?"+p.Options)
	return p, nil
}
