package generator

import (
	"fmt"
	"slices"
)

// dataLink is a link on the cells of a table's column.
type dataLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// linkOf returns the link for a label's column, or nil. A table that has no column for the
// cluster must be on a dashboard that shows a single one.
func linkOf(label string, columns []string) *dataLink {
	value := func(label string) string {
		if slices.Contains(columns, label) {
			return "${__data.fields." + label + ":percentencode}"
		}
		return "${" + label + ":percentencode}"
	}
	link := func(board, cluster, variable, label string) *dataLink {
		return &dataLink{
			Title: "Open this " + board,
			URL: fmt.Sprintf("/d/%s-%s?${__url_time_range}&var-datasource=%s&var-%s=%s&var-%s=%s",
				tag, board, value("datasource"), cluster, value(cluster), variable, value(label)),
		}
	}
	switch label {
	case "pve_host", "target_host":
		return link("host", "pve_cluster", "pve_host", label)
	case "name", "vmid":
		return link("guest", "pve_cluster", "vmid", "vmid")
	case "node":
		return link("node", "kube_cluster", "node", "node")
	}
	return nil
}
