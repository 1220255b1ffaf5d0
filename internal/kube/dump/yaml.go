package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// readYAML parses each document alone, so that a broken one loses only itself.
func (r *reader) readYAML(text io.Reader) error {
	data, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	data = []byte(textfile.Text(data))
	var broken error
	start, startLine, offset, line, good := 0, 0, 0, 0, 0
	document := func() error {
		source := data[start:offset]
		var root yaml.Node
		err := yaml.Unmarshal(source, &root)
		switch {
		case err == nil && len(root.Content) > 0:
			good++
			r.takeYAML(root.Content[0], startLine)
		case err != nil:
			broken = fmt.Errorf("in the document that starts at line %d: %w", startLine+1, err)
			if bytes.HasPrefix(source, []byte("items:")) || bytes.Contains(source, []byte("\nitems:")) {
				return broken // a whole list is too much to go on without
			}
			r.skip(startLine+1, broken)
		}
		start, startLine = offset, line
		return nil
	}
	for text := range bytes.Lines(data) {
		if rest, ok := bytes.CutPrefix(text, []byte("---")); ok && (len(rest) == 0 || rest[0] <= ' ') {
			if err := document(); err != nil {
				return err
			}
		}
		offset, line = offset+len(text), line+1
	}
	if err := document(); err != nil || good > 0 {
		return err
	}
	return broken
}

// takeYAML takes a document whose lines are counted from after base.
func (r *reader) takeYAML(node *yaml.Node, base int) {
	var list struct {
		APIVersion string      `yaml:"apiVersion"`
		Kind       string      `yaml:"kind"`
		Items      []yaml.Node `yaml:"items"`
	}
	items := []*yaml.Node{node}
	switch {
	case node.Tag == "!!null":
		return
	case node.Kind == yaml.SequenceNode:
		items = node.Content
	case node.Decode(&list) == nil && list.Items != nil:
		items = nil
		for i := range list.Items {
			items = append(items, &list.Items[i])
		}
	default:
		list.Kind = ""
	}
	listType := metav1.TypeMeta{APIVersion: list.APIVersion, Kind: list.Kind}
	r.feedOf(itemType(listType))
	for _, item := range items {
		raw, err := yamlToJSON(item)
		if err != nil {
			r.skip(base+item.Line, err)
			continue
		}
		r.takeRest([]rawItem{{raw: raw, line: base + item.Line}}, listType)
	}
}

func yamlToJSON(node *yaml.Node) ([]byte, error) {
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
