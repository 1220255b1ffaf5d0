package report

import (
	"fmt"
	"strings"
)

// beneath lists what followed from a finding. Its fix is that finding's.
func (t *terminal) beneath(groups []Group) {
	indent := strings.Repeat(" ", severityWidth)
	for _, g := range groups {
		for _, f := range g.Shown {
			bullet := "- "
			for _, line := range wrap(f.Message.String(), lineWidth-severityWidth-len(bullet)) {
				t.line(indent + bullet + line)
				bullet = "  "
			}
		}
		if g.Hidden > 0 {
			t.line(indent + t.faint.Render(fmt.Sprintf("  … and %d more like this; --output=json lists them all.", g.Hidden)))
		}
	}
}
