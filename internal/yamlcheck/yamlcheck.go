// Package yamlcheck refuses parsed YAML whose decoding would cost far more than its size.
package yamlcheck

import (
	"fmt"
	"iter"

	"github.com/alecthomas/units"
	"go.yaml.in/yaml/v3"
)

const (
	// maxKeys is for one mapping, since the decoder compares each key with every other.
	maxKeys = 10_000
	// maxExpansion is how many bytes the aliases of one file may stand for.
	maxExpansion = 16 << 20
	// nodeSize is about what a decoded value takes besides its text.
	nodeSize = 32
)

// Aliases adds up what the aliases of one file stand for. The zero value is ready to use.
type Aliases struct{ expansion int }

// Check fails once the file's aliases are past the limit, as one that holds itself is.
func (a *Aliases) Check(document *yaml.Node) error {
	var pending []*yaml.Node
	for node := range walk(document) {
		if node.Alias != nil {
			pending = append(pending, node.Alias)
		}
	}
	for len(pending) > 0 {
		last := len(pending) - 1
		target := pending[last]
		pending = pending[:last]
		for node := range walk(target) {
			a.expansion += nodeSize + len(node.Value)
			if a.expansion > maxExpansion {
				return fmt.Errorf("its aliases stand for more than the limit of %v", units.Base2Bytes(maxExpansion))
			}
			if node.Alias != nil {
				pending = append(pending, node.Alias)
			}
		}
	}
	return nil
}

// Keys fails at the first mapping in or beneath node that repeats a key or has
// too many. The decoder would report every pair of repeats. It follows aliases,
// so check those first. Lines are counted from after base.
func Keys(node *yaml.Node, base int) error {
	for n := range walk(node) {
		err := OwnKeys(n, base)
		if n.Alias != nil {
			err = Keys(n.Alias, base)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// OwnKeys is Keys for one mapping, without what it holds.
func OwnKeys(node *yaml.Node, base int) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	if len(node.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: a mapping has more than the limit of %d keys", base+node.Line, maxKeys)
	}
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: the key %.40q is already defined at line %d", base+key.Line, key.Value, base+first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

// walk yields node and all beneath it, and does not follow aliases.
func walk(node *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { visit(node, yield) }
}

func visit(node *yaml.Node, yield func(*yaml.Node) bool) bool {
	if !yield(node) {
		return false
	}
	for _, child := range node.Content {
		if !visit(child, yield) {
			return false
		}
	}
	return true
}
