package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/textfile"
	"github.com/pvestack/pvestack_exporter/internal/yamlcheck"
)

var errText = errors.New("it holds text, such as a table or an error of kubectl, and no object that an enabled collector reads")

// yamlDocument is the text between two separators.
type yamlDocument struct {
	source []byte
	base   int // the number of lines before it
	last   bool
}

// readYAML parses each document alone, so that a broken one loses only itself.
func (r *reader) readYAML(text io.Reader) error {
	data, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	data = []byte(textfile.Text(data))
	if bytes.Contains(data, []byte("\n"+logsHeading)) {
		return errClusterInfo
	}
	var aliases yamlcheck.Aliases
	var unusable error // why a document was of no use
	for document := range splitYAML(data) {
		var root yaml.Node
		if err := yaml.Unmarshal(document.source, &root); err != nil {
			unusable = fmt.Errorf("in the document that starts at line %d: %w", document.base+1, err)
			if bytes.HasPrefix(document.source, []byte("items:")) || bytes.Contains(document.source, []byte("\nitems:")) {
				return unusable // a whole list is too much to go on without
			}
			r.skip(document.base+1, unusable)
			continue
		}
		if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
			continue
		}
		if err := aliases.Check(&root); err != nil {
			return err
		}
		if isText(root.Content[0]) {
			unusable = errText
		}
		if err := r.takeYAML(root.Content[0], document); err != nil {
			return err
		}
	}
	if r.hasObjects {
		return nil
	}
	return unusable
}

func splitYAML(data []byte) iter.Seq[yamlDocument] {
	return func(yield func(yamlDocument) bool) {
		start, base, offset, line := 0, 0, 0, 0
		for text := range bytes.Lines(data) {
			if rest, ok := bytes.CutPrefix(text, []byte("---")); ok && (len(rest) == 0 || rest[0] <= ' ') {
				if !yield(yamlDocument{source: data[start:offset], base: base}) {
					return
				}
				start, base = offset, line
			}
			offset, line = offset+len(text), line+1
		}
		yield(yamlDocument{source: data[start:], base: base, last: true})
	}
}

// isText is for a table, or for an error of kubectl, whose colon can make it a mapping.
func isText(node *yaml.Node) bool {
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 {
		key := node.Content[0].Value
		return key == "error" || strings.Contains(key, " ")
	}
	return node.Kind == yaml.ScalarNode
}

// takeYAML feeds the objects of a document to their sinks.
func (r *reader) takeYAML(node *yaml.Node, document yamlDocument) error {
	apiVersion, kind, list := field(node, "apiVersion"), field(node, "kind"), field(node, "items")
	items := []*yaml.Node{node}
	var listType metav1.TypeMeta
	switch {
	case node.Kind == yaml.SequenceNode:
		items = node.Content
	case list.Kind == yaml.SequenceNode:
		// Two lists with no separator repeat each key.
		if err := yamlcheck.OwnKeys(node, document.base); err != nil {
			return err
		}
		items, listType = list.Content, metav1.TypeMeta{APIVersion: apiVersion.Value, Kind: kind.Value}
	}
	r.feedOf(itemType(listType))
	for _, item := range items {
		raw, err := yamlToJSON(item, document.base)
		if err != nil {
			r.skip(document.base+item.Line, err)
			continue
		}
		r.takeRest([]rawItem{{raw: raw, line: document.base + item.Line}}, listType)
	}
	// kubectl writes a list's kind last, and YAML has no other sign of its end.
	if kind.Value == "" && (!list.IsZero() || document.last && !apiVersion.IsZero()) {
		return fmt.Errorf("the document that starts at line %d is cut short: it has no kind", document.base+1)
	}
	return nil
}

// field returns the value of a mapping's key, or a zero node.
func field(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return cmp.Or(node.Content[i+1].Alias, node.Content[i+1])
		}
	}
	return &yaml.Node{}
}

func yamlToJSON(node *yaml.Node, base int) ([]byte, error) {
	if err := yamlcheck.Keys(node, base); err != nil {
		return nil, err
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
