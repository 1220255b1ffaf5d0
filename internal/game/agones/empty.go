package agones

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/game"
)

const resource = "gameservers.agones.dev"

// empty shuts down each server as soon as it is idle: the allocator ignores a
// cordon, and the budget refuses to evict even an idle server. A fleet removes
// its own servers in the same way, by setting the state. The patch carries the
// listed version, so it spares a server that has been allocated since.
func empty(kubectl string, nodes []string, playersKey string) game.Steps {
	// The digits of every count, run together. They are all 0 without players.
	players := fmt.Sprintf(`{{with .status}}{{.state}}{{with .players}}{{.count}}{{end}}{{with .counters}}{{with index . %[1]q}}{{.count}}{{end}}{{end}}`+
		`{{with .lists}}{{with index . %[1]q}}{{with .values}}1{{end}}{{end}}{{end}}{{end}}`, playersKey)
	list := kubectl + " get " + resource + " " + game.List(".status.nodeName", nodes, " {{.metadata.resourceVersion}} "+players)
	shutDown := kubectl + " patch " + resource + ` -n "$ns" "$name" --type=merge -p '{"metadata":{"resourceVersion":"'"$version"'"},"status":{"state":"Shutdown"}}'`
	return game.Steps{BeforeDrain: []game.Step{{
		Action: "wait_players",
		Message: "Shut down each Agones server there as soon as it is idle, and wait until none is left. " +
			"Fleets start new ones elsewhere; a server of no fleet is not replaced.",
		Command: game.UntilNone(list, "ns name version use", `case $use in ""|Allocated*|Reserved*|Ready*[1-9]*|Shutdown*) ;; *) `+shutDown+`;; esac`),
	}}}
}
