package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

func (o *outline) change(c Change) {
	depth := 1
	if c.AddOn != "" {
		o.add(depth, Plain, c.heading())
		depth++
	}
	if sources := c.distinctSources(); len(sources) > 1 {
		for _, source := range sources {
			o.add(depth, Verbatim, "source "+source)
		}
	}
	switch {
	case c.HasMoved:
		o.add(depth, Alert, "! its destination, ignoreDifferences or managedNamespaceMetadata changes; it now goes to "+c.GoesTo)
	case c.GoesTo != "":
		o.add(depth, Gap, "not shown: its earlier destination; it now goes to "+c.GoesTo)
	}
	if c.Manifests != nil {
		o.images(depth, c.Manifests.Images)
	}
	if c.Spec != nil {
		o.add(depth, Plain, "changed in its spec:")
		o.fields(depth+1, c.Spec)
	}
	if c.Manifests != nil {
		o.resources(depth, *c.Manifests)
	}
	o.list(depth, "differs: ", c.Differing...)
	o.list(depth, "no longer in git: ", c.Leftovers...)
	switch {
	case c.IsNewest && c.Differing == nil && c.Leftovers == nil:
		o.add(depth, Plain, "no resource differs, but a sync runs the app's hooks")
	case c.app != nil && !c.IsNewest:
		o.add(depth, Gap, "Argo CD lists differences only for the newest revision and spec")
	}
	o.gaps(depth, c.Missing)
}

// distinctSources says what each revision is of. A chart and its values are often two sources on one branch.
func (c Change) distinctSources() (sources []string) {
	for i, source := range c.Sources[:min(len(c.Sources), len(c.Revisions))] {
		if text := source + " at " + argoapi.Short(c.Revisions[i:i+1]); !slices.Contains(sources, text) {
			sources = append(sources, text)
		}
	}
	return sources
}

func (c Change) heading() string {
	heading := fmt.Sprintf("%s: %d of %s, from %s", c.AddOn, len(c.Clusters), ordering.Count(c.AllClusters, "cluster"), cmp.Or(argoapi.Short(c.Released), "none"))
	if c.Revisions != nil {
		heading += " to " + argoapi.Short(c.Revisions)
	}
	if len(c.Clusters) < c.AllClusters {
		heading += " (" + ordering.Some(c.Clusters) + ")"
	}
	if len(c.Clusters) > 1 && c.app != nil {
		heading += "; shown for " + c.App
	}
	return heading
}

// Outline is for a page that has compared the manifests itself. Its least deep lines have a Depth of 0.
func (m Manifests) Outline() []Line {
	o := &outline{}
	o.images(0, m.Images)
	o.resources(0, m)
	return *o
}

func (o *outline) images(depth int, images []ImageChange) {
	each(o, depth, "image", images, func(image ImageChange) {
		o.add(depth, Verbatim, fmt.Sprintf("image %s, in %s", fromTo(image.From, image.To), ordering.Some(image.Resources)))
	})
}

func (o *outline) resources(depth int, m Manifests) {
	each(o, depth, "resource", m.Resources, func(resource ResourceChange) {
		o.add(depth, Verbatim, resource.Name+" is "+string(resource.Action))
		o.fields(depth+1, resource.Fields)
	})
	if m.Values != nil {
		o.add(depth, Plain, "changed in its chart's values:")
		o.fields(depth+1, m.Values)
	}
	if m.Images == nil && m.Resources == nil && !m.Partial {
		o.add(depth, Plain, "its manifests are the same as the deployed ones")
	}
}

func (o *outline) fields(depth int, fields []FieldChange) {
	each(o, depth, "field", fields, func(changed FieldChange) {
		switch {
		case changed.Hidden:
			o.add(depth, Verbatim, changed.Path+": changed (hidden)")
		case changed.IsText:
			o.add(depth, Verbatim, changed.Path+":")
			o.quoted(depth+1, "- ", changed.From)
			o.quoted(depth+1, "+ ", changed.To)
		default:
			o.add(depth, Verbatim, changed.Path+": "+fromTo(changed.From, changed.To))
		}
	})
}

func (o *outline) quoted(depth int, mark, text string) {
	for line := range strings.Lines(text) {
		o.add(depth, Verbatim, mark+strings.TrimSuffix(line, "\n"))
	}
}

func fromTo(from, to string) string { return cmp.Or(from, "(none)") + " → " + cmp.Or(to, "(none)") }
