package kruise

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/game"
)

const (
	// opsStateLabel is the operator's copy of a server's ops state, on its pod.
	opsStateLabel = "game.kruise.io/gs-opsState"
	// heldLabel tells the servers that a plan set to Maintaining from those that a person did.
	heldLabel = "pvestack-held"
)

// empty keeps idle servers from being allocated, and leaves their pods to the
// drain. Each patch tests the old ops state, so it spares a server that has
// been allocated since the list.
func empty(kubectl string, nodes []string) game.Steps {
	const change = `{"op":"test","path":"/spec/opsState","value":%q},{"op":"replace","path":"/spec/opsState","value":%q}`
	patch := kubectl + " patch " + resource + ` -n "$ns" "$name" --type=json -p`
	hold := fmt.Sprintf(`%s '[`+change+`,{"op":"add","path":"/metadata/labels/%s","value":"true"}]'`, patch, "None", "Maintaining", heldLabel)
	release := fmt.Sprintf(`%s '[`+change+`]'`, patch, "Maintaining", "None")
	inUse := fmt.Sprintf("%s get pods -l '%s in (None,Allocated)' %s", kubectl, opsStateLabel,
		game.List(".spec.nodeName", nodes, ` {{index .metadata.labels "`+opsStateLabel+`"}}`))
	held := fmt.Sprintf("%s -A -l %s", resource, heldLabel)
	return game.Steps{
		BeforeDrain: []game.Step{{
			Action: "wait_players",
			Message: "Set each idle OpenKruiseGame server there to Maintaining, and wait until none is Allocated. " +
				"A game that does not mark its servers Allocated loses its players in the drain.",
			Command: game.UntilNone(inUse, "ns name state", `[ "$state" != None ] || `+hold),
		}},
		AfterDrain: []game.Step{{
			Action:  "release_gameservers",
			Message: "Set those OpenKruiseGame servers back to None.",
			Command: fmt.Sprintf(`%[1]s get %[2]s --no-headers -o custom-columns=:metadata.namespace,:metadata.name | `+
				`while read -r ns name; do %[3]s; done; %[1]s label %[2]s %[4]s-`, kubectl, held, release, heldLabel),
		}},
	}
}
