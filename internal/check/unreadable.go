package check

import (
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func unreadableChecks() []Check {
	return []Check{{
		ID: "host_unreadable", Severity: Warning, Collector: "host", Run: eachHost(hostUnreadable),
		Doc: "a host is online, but API calls about the host or its guests fail",
	}}
}

func hostUnreadable(r *run, h host) {
	if len(h.Unreadable) == 0 {
		return
	}
	var parts []string
	for _, u := range h.Unreadable {
		parts = append(parts, u.Part)
	}
	first := h.Unreadable[0].Failure
	message := say("Host %s is online, but does not answer the calls for %s: %s",
		h.name, words.Join(parts, "and"), words.FullStop(first.Cause))
	r.add(h.subject, message, prose.Plain(words.Sentence(first.Fix)))
}
