package generator

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	for _, b := range Boards() {
		path := filepath.Join("..", b.Name+".json")
		want := render(t, b)
		if os.Getenv("UPDATE_GOLDEN") == "1" {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is missing or out of date; run: make generate", path)
		}
	}
	if files, _ := filepath.Glob("../*.json"); len(files) != len(Boards()) {
		t.Errorf("%d dashboards are described, but there are the files %v", len(Boards()), files)
	}
}

func TestPanelsAreCompleteAndApart(t *testing.T) {
	for _, b := range Boards() {
		d := decode(t, b)
		if err := d.Validate(); err != nil {
			t.Errorf("%s: %v", b.Name, err)
		}
		taken := map[[2]uint32]string{}
		for _, entry := range d.Panels {
			p := entry.Panel
			if p == nil {
				continue // a row
			}
			if *p.Description == "" || *p.FieldConfig.Defaults.Unit == "" || len(p.Targets) == 0 || *p.FieldConfig.Defaults.NoValue == "" {
				t.Errorf("%s: %s lacks a description, a unit, a query or the words for no data", b.Name, *p.Title)
			}
			for cell := range p.GridPos.W * p.GridPos.H {
				at := [2]uint32{p.GridPos.X + cell%p.GridPos.W, p.GridPos.Y + cell/p.GridPos.W}
				if at[0] >= 24 || taken[at] != "" {
					t.Errorf("%s: %s is off the grid or covers %q", b.Name, *p.Title, taken[at])
					break
				}
				taken[at] = *p.Title
			}
		}
	}
}

// A screen of 1080 pixels holds about 25 rows of the grid.
func TestGuestTableIsOnTheFirstScreen(t *testing.T) {
	for _, entry := range decode(t, proxmoxBoard()).Panels {
		if p := entry.Panel; p != nil && *p.Title == "Guests" && p.GridPos.Y <= 20 {
			return
		}
	}
	t.Error("no panel Guests begins within 20 rows")
}

//nolint:staticcheck // the format that Board.JSON writes
func decode(t *testing.T, b Board) dashboard.Dashboard {
	t.Helper()
	var d dashboard.Dashboard
	if err := json.Unmarshal(render(t, b), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func render(t *testing.T, b Board) []byte {
	t.Helper()
	data, err := b.JSON()
	if err != nil {
		t.Fatal(err)
	}
	return data
}
