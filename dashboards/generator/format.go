package generator

import (
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// format says how a value is shown.
type format struct {
	unit  string                // Grafana's name for it
	steps []dashboard.Threshold // colors by value; none for plain text
	words []string              // stand for 0, 1 and so on
}

func number() format    { return format{unit: "short"} }
func cores() format     { return format{unit: "suffix: cores"} }
func size() format      { return format{unit: "bytes"} }
func bandwidth() format { return format{unit: "binBps"} }
func duration() format  { return format{unit: "s"} }
func ratio() format     { return format{unit: "percentunit"} }

// faults is a count that should be 0.
func faults() format { return number().colored("green").from(1, "red") }

// fullness is a ratio that should stay clear of 1.
func fullness() format { return ratio().colored("green").from(0.8, "orange").from(0.9, "red") }

// chores is a count of things to see to in working hours.
func chores() format { return number().colored("green").from(1, "orange") }

// pressure is a share of time in which tasks waited.
func pressure() format { return ratio().colored("green").from(0.1, "orange").from(0.4, "red") }

// room is an amount that should not be negative.
func room(f format) format { return f.colored("red").from(0, "green") }

// verdict is 1 when all is well.
func verdict(bad, good string) format {
	return format{unit: "none", words: []string{bad, good}}.colored("red").from(1, "green")
}

func yesOrNo() format { return format{unit: "none", words: []string{"no", "yes"}} }

func (f format) colored(color string) format {
	f.steps = []dashboard.Threshold{{Color: color}}
	return f
}

func (f format) from(value float64, color string) format {
	f.steps = append(f.steps, dashboard.Threshold{Value: &value, Color: color})
	return f
}

func (f format) thresholds() *dashboard.ThresholdsConfig {
	if f.steps == nil {
		f = f.colored("text") // Grafana's default turns red at 80
	}
	return &dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: f.steps}
}

func (f format) mappings() []dashboard.ValueMapping {
	if f.words == nil {
		return nil
	}
	words := dashboard.NewValueMap()
	words.Options = map[string]dashboard.ValueMappingResult{}
	for value, word := range f.words {
		words.Options[strconv.Itoa(value)] = dashboard.ValueMappingResult{Text: &word}
	}
	return []dashboard.ValueMapping{{ValueMap: words}}
}

// properties returns the format as an override for a table's column.
func (f format) properties() []dashboard.DynamicConfigValue {
	properties := []dashboard.DynamicConfigValue{{Id: "unit", Value: f.unit}}
	if f.words != nil {
		properties = append(properties, dashboard.DynamicConfigValue{Id: "mappings", Value: f.mappings()})
	}
	if f.steps != nil {
		properties = append(properties,
			dashboard.DynamicConfigValue{Id: "thresholds", Value: f.thresholds()},
			dashboard.DynamicConfigValue{Id: "custom.cellOptions", Value: map[string]string{"type": "color-text"}})
	}
	return properties
}
