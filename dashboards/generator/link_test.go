package generator

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// linkedBoard is what a dashboard's JSON says of its variables, its tables' columns and their links.
type linkedBoard struct {
	UID        string
	Templating struct {
		List []struct {
			Name  string
			Multi bool
		}
	}
	Panels []linkedTable
}

type linkedTable struct {
	Title, Type     string
	Transformations []struct {
		Options struct{ RenameByName map[string]string }
	}
	FieldConfig struct {
		Overrides []struct {
			Matcher    struct{ Options string }
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

// hasSingle reports whether the dashboard has the variable, with one value at a time.
func (b linkedBoard) hasSingle(name string) bool {
	for _, v := range b.Templating.List {
		if v.Name == name {
			return !v.Multi
		}
	}
	return false
}

// link returns the URL of the column with the heading, or nothing.
func (p linkedTable) link(heading string) string {
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			var links []dataLink
			if override.Matcher.Options == heading && property.ID == "links" && json.Unmarshal(property.Value, &links) == nil {
				return links[0].URL
			}
		}
	}
	return ""
}

func TestEachHostGuestAndNodeLinksToItsView(t *testing.T) {
	boards := map[string]linkedBoard{}
	for _, b := range Boards() {
		var board linkedBoard
		if err := json.Unmarshal(render(t, b), &board); err != nil {
			t.Fatal(err)
		}
		boards[board.UID] = board
	}
	views := map[string]string{"pve_host": "host", "target_host": "host", "name": "guest", "vmid": "guest", "node": "node"}
	parameter := regexp.MustCompile(`&var-(\w+)=\$\{(__data\.fields\.)?(\w+):percentencode\}`)
	for _, board := range boards {
		for _, p := range slices.DeleteFunc(board.Panels, func(p linkedTable) bool { return p.Type != "table" }) {
			columns := p.Transformations[1].Options.RenameByName
			for label, heading := range columns {
				where := board.UID + ", " + p.Title + ", " + label
				if heading == "" {
					t.Errorf("%s: the column has no heading", where)
				}
				if views[label] == "" {
					continue
				}
				url, target := p.link(heading), boards["pvestack-"+views[label]]
				parameters := parameter.FindAllStringSubmatch(url, -1)
				if !strings.HasPrefix(url, "/d/"+target.UID+"?${__url_time_range}&") || len(parameters) != len(target.Templating.List) {
					t.Errorf("%s: %q does not open %s with the time range and all its variables", where, url, target.UID)
				}
				for _, match := range parameters {
					variable, fromColumn, source := match[1], match[2] != "", match[3]
					known := fromColumn && columns[source] != "" || !fromColumn && board.hasSingle(source)
					if !known || !target.hasSingle(variable) {
						t.Errorf("%s: cannot fill %s from %s", where, variable, source)
					}
				}
			}
		}
	}
}
