package game

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Steps take the players off some nodes. Their commands find the servers when
// they run, since servers come and go while a plan is carried out.
type Steps struct {
	BeforeDrain []Step // once the nodes are cordoned
	AfterDrain  []Step
}

// Step is one line for a POSIX shell, and what it does.
type Step struct{ Action, Message, Command string }

// List returns the flags that make kubectl get print a line for each object whose
// nodeField is one of nodes: its namespace, its name and the template more.
func List(nodeField string, nodes []string, more string) string {
	quoted := make([]string, len(nodes))
	for i, node := range nodes {
		quoted[i] = strconv.Quote(node)
	}
	return "-A -o go-template=" + words.Shell(fmt.Sprintf(
		`{{range .items}}{{if eq %s %s}}{{.metadata.namespace}} {{.metadata.name}}%s{{println}}{{end}}{{end}}`,
		nodeField, strings.Join(quoted, " "), more))
}

// UntilNone returns a loop that runs body for each line of list, with the line's
// words in variables. It ends once list succeeds and prints nothing.
func UntilNone(list, variables, body string) string {
	return fmt.Sprintf(`until left=$(%s) && [ -z "$left" ]; do echo "$left" | while read -r %s; do %s; done; sleep 2; done`, list, variables, body)
}
