package proxmox

import "strings"

// TagList returns the guest's tags, sorted and without repeats.
func (g *Guest) TagList() []string { return ParseList(g.Tags) }

// SortedTags returns the guest's tags, sorted and joined by semicolons.
func (g *Guest) SortedTags() string {
	if !strings.ContainsAny(g.Tags, ",; ") {
		return g.Tags
	}
	return strings.Join(ParseList(g.Tags), ";")
}

// HasTag reports whether the guest has the tag. It ignores case, as Proxmox does by default.
func (g *Guest) HasTag(tag string) bool {
	for own := range strings.FieldsFuncSeq(g.Tags, isListSeparator) {
		if strings.EqualFold(own, tag) {
			return true
		}
	}
	return false
}

// MarkEssential sets Essential on each guest that has the tag.
func (c *Cluster) MarkEssential(tag string) {
	for i := range c.Guests {
		c.Guests[i].Essential = c.Guests[i].HasTag(tag)
	}
}
