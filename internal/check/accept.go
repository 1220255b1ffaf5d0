package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage"
)

// labelPair is one LABEL=VALUE. In a value, a backslash makes a comma or a backslash stand for itself.
var (
	labelPair = regexp.MustCompile(`(?s)(?:\\.|[^,])*`)
	escape    = regexp.MustCompile(`\\([,\\])`)
)

// ParseKey reads an acceptance, written as CHECK[:LABEL=VALUE,...].
func ParseKey(text string) (outage.Key, error) {
	id, pairs, narrowed := strings.Cut(text, ":")
	key := outage.Key{Kind: outage.Kind(strings.TrimSpace(id))}
	if !slices.ContainsFunc(Table(), func(c Check) bool { return c.ID == string(key.Kind) }) {
		return key, fmt.Errorf("there is no check %.60q; --output=json shows the check of each finding", id)
	}
	if !narrowed {
		return key, nil
	}
	for _, pair := range labelPair.FindAllString(pairs, -1) {
		name, value, _ := strings.Cut(pair, "=")
		// An empty variable in a script must not accept more than was meant.
		if !key.SetLabel(strings.TrimSpace(name), escape.ReplaceAllString(strings.TrimSpace(value), "$1")) {
			var names []string
			for name := range key.Labels() {
				names = append(names, name)
			}
			return key, fmt.Errorf("%.60q must be LABEL=VALUE, with each label once and one of: %s", pair, strings.Join(names, ", "))
		}
	}
	return key, nil
}

// ParseKeys is ParseKey for a list.
func ParseKeys(texts []string) ([]outage.Key, error) {
	var keys []outage.Key
	for _, text := range texts {
		key, err := ParseKey(text)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// FormatKey writes a key as ParseKey reads it.
func FormatKey(key outage.Key) string {
	text, separator := string(key.Kind), ":"
	for name, value := range key.Labels() {
		if value != "" {
			text += separator + name + "=" + strings.ReplaceAll(strings.ReplaceAll(value, `\`, `\\`), ",", `\,`)
			separator = ","
		}
	}
	return text
}
