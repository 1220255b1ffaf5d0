package api

import (
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// parseCrushRules reads the rules of a decompiled CRUSH map, by name. It leaves
// out any rule that it does not wholly understand.
func parseCrushRules(text string) map[string][]proxmox.CrushSelection {
	rules := map[string][]proxmox.CrushSelection{}
	var name string // of the rule that is open
	var steps [][]string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) == 3 && words[0] == "rule":
			name, steps = words[1], nil
		case len(words) > 1 && words[0] == "step":
			steps = append(steps, words[1:])
		case len(words) == 1 && words[0] == "}" && name != "":
			if rule := parseCrushSteps(steps); rule != nil {
				rules[name] = rule
			}
			name = ""
		}
	}
	return rules
}

func parseCrushSteps(steps [][]string) []proxmox.CrushSelection {
	var rule []proxmox.CrushSelection
	var open *proxmox.CrushSelection
	for _, words := range steps {
		switch verb := words[0]; {
		case strings.HasPrefix(verb, "set_"): // how often to try, which limits nothing
		case verb == "take" && len(words) == 2:
			open = &proxmox.CrushSelection{Root: words[1]}
		case verb == "take" && len(words) == 4 && words[2] == "class":
			open = &proxmox.CrushSelection{Root: words[1], Class: words[3]}
		case open != nil && (verb == "choose" || verb == "chooseleaf") && len(words) == 5: // choose firstn 0 type host
			count, err := strconv.ParseInt(words[2], 10, 32)
			if err != nil {
				return nil
			}
			open.Steps = append(open.Steps, proxmox.CrushStep{Count: int(count), Type: words[4]})
		case open != nil && verb == "emit":
			rule, open = append(rule, *open), nil
		default:
			return nil
		}
	}
	return rule
}
