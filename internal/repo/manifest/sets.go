package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// needsCluster is why a set cannot be expanded from files, and what would help.
type needsCluster struct{ why, remedy string }

func (n needsCluster) Error() string { return n.why }

// expansion returns the apps that a set generates. Where that cannot be known, one marked app stands for them.
func (r *reader) expansion(set *object) *content {
	return r.once(&r.memo.expansions, set, set, func() *content {
		c := r.newContent(set.set.Namespace)
		if !set.set.Expanded {
			return c
		}
		e := newExpander(r, set.spec)
		apps, err := e.expand(set.spec)
		c.consulted = e.consulted
		cluster, limit, name := needsCluster{}, overLimit(""), "ApplicationSet "+set.name()
		switch {
		case errors.As(err, &cluster):
			c.fault(FaultSetNeedsCluster, set.place(), fmt.Sprintf("%s cannot be expanded from these files: %v", name, err), strings.TrimSpace(cluster.remedy+" Or use --live."))
			c.objects = []*object{standIn(set)}
		case errors.As(err, &limit):
			c.fault(FaultLimit, set.place(), fmt.Sprintf("%s: %v", name, limit), "Simplify it, or skip it with --exclude.")
		case err != nil:
			c.fault(FaultBadManifest, set.place(), fmt.Sprintf("%s: %v", name, err), "Correct its template or generators, or use --live.")
		}
		for _, app := range apps {
			c.addApp(set.from, app, set.set.ApplicationSet)
		}
		// The lines of a set that was rendered are in no file.
		for _, o := range c.objects {
			if o.app.Place.Line <= 1 {
				o.app.Place, o.app.AnnotationLines = set.place(), nil
			}
		}
		return c
	})
}

// standIn has those of the template's labels and annotations that are the same for every app, and its sync policy.
func standIn(set *object) *object {
	fixed := func(field string) map[string]string {
		values := texts(get(set.spec, "template", "metadata", field))
		for name, value := range values {
			if strings.Contains(name+value, "{{") {
				delete(values, name)
			}
		}
		return values
	}
	app := &argoapi.Application{ObjectMeta: metav1.ObjectMeta{
		Namespace: set.set.Namespace, Name: set.name() + ".applicationset", Labels: fixed("labels"), Annotations: fixed("annotations"),
		OwnerReferences: []metav1.OwnerReference{{Kind: "ApplicationSet", Name: set.name()}},
	}}
	_ = decode(get(set.spec, "template", "spec", "syncPolicy"), &app.Spec.SyncPolicy) // one that is a template is not known
	return &object{from: set.from, hasNamespace: true, app: &ordering.App{Unexpanded: true, Place: set.place(), Application: app}}
}

func (e *expander) expand(spec *yaml.Node) (apps []*yaml.Node, err error) {
	for _, source := range items(spec, "generators") {
		rows, err := e.generate(source)
		if err != nil {
			return nil, err
		}
		pattern := get(spec, "template")
		for _, settings := range fields(source) {
			pattern = merge(pattern, withoutBlanks(get(settings, "template")))
		}
		if pattern == nil {
			return nil, errors.New("it has no template")
		}
		for _, row := range rows {
			app, err := e.renderApp(pattern, text(spec, "templatePatch"), row)
			if err != nil {
				return nil, err
			}
			if name := text(app, "metadata", "name"); strings.Contains(name, "{{") {
				return nil, fmt.Errorf("no generator gives what the name %q asks for (a leading dot needs goTemplate: true)", name)
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

// withoutBlanks drops the empty fields of a generator's template, which the CRD requires and which override nothing.
func withoutBlanks(node *yaml.Node) *yaml.Node {
	if !isSet(node) {
		return nil
	}
	var kept *yaml.Node
	for key, value := range fields(node) {
		kept = with(kept, key.Value, withoutBlanks(value))
	}
	return cmp.Or(kept, node)
}

func (e *expander) renderApp(pattern *yaml.Node, patch string, row *yaml.Node) (*yaml.Node, error) {
	app, err := e.renderNode(pattern, row)
	if err != nil || patch == "" {
		return app, err
	}
	if patch, err = e.render(patch, row); err != nil {
		return nil, err
	}
	changes, err := part{from: origin{name: "templatePatch"}, text: []byte(patch)}.mapping()
	if changes == nil {
		return app, err
	}
	atFirstLine(changes)
	// A patch cannot move an app to another project.
	project := cmp.Or(get(app, "spec", "project"), scalar(""))
	return with(withoutNulls(merge(app, changes)), "spec", with(nil, "project", project)), nil
}
