package pmxcfs

import (
	"errors"
	"strings"
)

// section is one entry of a file such as storage.cfg: a header "kind: id" and
// indented "key value" lines.
type section struct {
	kind, id string
	line     int
	settings map[string]string
}

// readSections reads an optional section file, and reports whether it exists.
func (r *reader) readSections(part, name string) ([]section, bool, error) {
	text, found, err := r.readOptional(name)
	return parseSections(text, r.skipper(part, name)), found, err
}

func parseSections(text string, skip skipFunc) []section {
	var sections []section
	var current map[string]string // nil outside a section
	for number, line := range lines(text) {
		content := strings.TrimLeft(line, " \t")
		if strings.HasPrefix(content, "#") {
			continue
		}
		switch {
		case content == "":
			current = nil
		case content != line && current != nil:
			key, value := content, "1" // a bare key is true
			if i := strings.IndexAny(content, " \t"); i >= 0 {
				key, value = content[:i], strings.TrimSpace(content[i:])
			}
			current[key] = value
		default:
			kind, id, _ := strings.Cut(content, ":")
			id = strings.TrimSpace(id)
			if id == "" || strings.ContainsAny(kind+id, " \t") {
				// The text stays out of the message: these files can hold secrets.
				skip(number, content, errors.New(`want a header such as "dir: local", or an indented setting below one`))
				// What is indented below a bad header belongs to no section.
				current = map[string]string{}
				continue
			}
			current = map[string]string{}
			sections = append(sections, section{kind: kind, id: id, line: number, settings: current})
		}
	}
	return sections
}
