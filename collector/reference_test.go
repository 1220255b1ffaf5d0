package collector

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

const referenceHead = `# Metrics

<!-- Generated from the declarations in collector/ by "make generate". -->

Units are cores, bytes and seconds. A ratio of 1 means 100%, and can be exceeded. An unknown value has no sample, and a
series ends when its object is deleted. Facts that change, such as a guest's name and host, are labels of an info metric only, so
a migration does not split a series. Lists in labels are sorted and joined by semicolons.

[proxmox.md](proxmox.md#files-or-api) says which series need the API. [migration.md](migration.md) covers /pve.
`

const referenceTail = `
## The exporter itself

| Metric | Type | Meaning |
| --- | --- | --- |
| ~pvestack_exporter_build_info~ | gauge | Version and revision, as labels. |
| ~pvestack_config_last_reload_successful~ | gauge | Whether the last load of the config worked. If not, the one before is in use. |
| ~pvestack_config_last_reload_success_timestamp_seconds~ | gauge | When the config in use was loaded. |
| ~go_*~, ~process_*~, ~promhttp_*~ | | The usual ones, unless ~--web.disable-exporter-metrics~ is given. |
`

func TestReferenceIsCurrent(t *testing.T) {
	var doc strings.Builder
	section := func(title, intro string, declare func(*expo.Catalog)) {
		c := expo.NewCatalog("pvestack_")
		declare(c)
		fmt.Fprintf(&doc, "\n## %s\n\n%s\n\n| Metric | Type | Labels | Meaning |\n| --- | --- | --- | --- |\n", title, intro)
		for _, m := range c.Metrics() {
			fmt.Fprintf(&doc, "| ~%s~ | %s | ~%s~ | %s |\n", m.Name, strings.ToLower(m.Type.String()), strings.Join(m.Labels, "~, ~"), m.Help)
		}
	}

	doc.WriteString(referenceHead)
	section("Health", "In every scrape. A source has a ~pve_cluster~, a ~kube_cluster~ or a ~pbs_server~. "+
		"[faults.md](faults.md) lists the reasons.",
		func(c *expo.Catalog) { newHealthMetrics(c) })
	section("Accepted findings", "In every scrape, whichever collectors are on.", func(c *expo.Catalog) { acceptedMetrics(c) })
	for _, entry := range table() {
		parts := strings.Join(slices.Concat(entry.proxmox, entry.kubernetes, entry.pbs), "~, ~")
		section("Collector "+entry.name, fmt.Sprintf("Covers %s. Reads the parts ~%s~.", entry.help, parts), func(c *expo.Catalog) { entry.declare(c) })
	}
	doc.WriteString(referenceTail)
	seriestest.Golden(t, "../docs/metrics.md", strings.ReplaceAll(doc.String(), "~", "`"))
}
