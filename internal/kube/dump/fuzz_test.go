package dump

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
)

func fuzzOptions() store.Options {
	parts := slices.Concat([]string{kube.PartNodes, kube.PartPods, kube.PartEvents, kube.PartUsage}, kube.GameParts(), kube.GameSetParts())
	return store.Options{Parts: parts, PlayersKey: "players", Detail: true, Logger: slog.New(slog.DiscardHandler), Now: time.Now}
}

// FuzzDump checks that no file gives a part that is neither known nor explained.
func FuzzDump(f *testing.F) {
	f.Add(`{"items":[{"metadata":{"name":"n"},"status":{"allocatable":{"cpu":"1"}}}],"kind":"NodeList"}` + "\n---\n[{\"kind\":\"Pod\",\"metadata\":{\"name\":\"p\"}}]")
	f.Add("kind: Event\nmetadata: {name: e}\ninvolvedObject: {kind: Node, name: n}\n---\nitems:\n- {kind: GameServer, apiVersion: game.kruise.io/v1, metadata: {name: g}}\n")
	f.Add(`{"kind":"GameServer","apiVersion":"agones.dev/v1","metadata":{"name":"g"},"status":{"state":"Ready","lists":{"players":{"values":["a"]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := snapshotOfText(t, text)
		if len(s.Parts) == 0 {
			t.Error("nothing is known, and nothing is down")
		}
		for _, p := range s.Parts {
			if p.Up == (p.Failure != nil) || p.Name == kube.PartNodes && p.Up != s.Known.Nodes {
				t.Errorf("got %+v with %+v", p, s.Known)
			}
		}
	})
}
