package review

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/syncdag/syncdag/graph"
)

// Manifests says how two sets of them differ. It never holds a Secret's data.
type Manifests struct {
	// Images are not repeated among the Resources' fields.
	Images    []ImageChange    `json:"images,omitempty"`
	Resources []ResourceChange `json:"resources,omitempty"`
	// Values are those that change for a chart which could not be rendered.
	Values []FieldChange `json:"values,omitempty"`
	// Partial means that some of the app's sources are not in the comparison.
	Partial bool `json:"partial,omitempty"`
}

// ImageChange has no From for a new container, and no To for one that goes.
type ImageChange struct {
	From      string   `json:"from,omitempty"`
	To        string   `json:"to,omitempty"`
	Resources []string `json:"resources"`
}

// Action is what happens to a resource.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// ResourceChange is one resource that differs.
type ResourceChange struct {
	// Name is such as "Deployment shop/web".
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Fields are left out for one that is removed.
	Fields []FieldChange `json:"fields,omitempty"`
}

// Compare takes each manifest as JSON. It passes over nulls, which is how Argo CD lists a resource that one side lacks.
func Compare(deployed, target []json.RawMessage) Manifests {
	var compared Manifests
	before, after := byIdentity(deployed), byIdentity(target)
	for _, id := range graph.SetOf(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))...).Sorted() {
		old, current := before[id], after[id]
		change := ResourceChange{Name: cmp.Or(current.name, old.name), Action: Changed}
		fields := changedObject(field{}, old.fields, current.fields)
		for _, changed := range fields {
			if changed.isImage() {
				compared.addImage(change.Name, changed)
			} else if current.fields != nil && changed.Path != "kind" && (old.fields != nil || changed.Path != "apiVersion") {
				change.Fields = append(change.Fields, changed)
			}
		}
		switch {
		case old.fields == nil:
			change.Action = Added
		case current.fields == nil:
			change.Action = Removed
		case change.Fields == nil:
			continue
		}
		compared.Resources = append(compared.Resources, change)
	}
	return compared
}

func (c FieldChange) isImage() bool {
	return strings.HasPrefix(c.Path, "spec.") && strings.HasSuffix(c.Path, ".image") && !c.Hidden && !c.IsText
}

func (m *Manifests) addImage(resource string, changed FieldChange) {
	i := slices.IndexFunc(m.Images, func(image ImageChange) bool { return image.From == changed.From && image.To == changed.To })
	if i < 0 {
		i, m.Images = len(m.Images), append(m.Images, ImageChange{From: changed.From, To: changed.To})
	}
	m.Images[i].Resources = slices.Compact(append(m.Images[i].Resources, resource))
}

type resource struct {
	name   string
	fields map[string]any
}

// notCompared are the fields that name a resource, or that a cluster fills in.
var notCompared = [][]string{
	{"status"}, {"metadata", "name"}, {"metadata", "generateName"}, {"metadata", "namespace"}, {"metadata", "uid"}, {"metadata", "resourceVersion"},
	{"metadata", "generation"}, {"metadata", "creationTimestamp"}, {"metadata", "managedFields"},
	{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"},
}

// byIdentity keeps the last of two with one name, as Argo CD does.
func byIdentity(manifests []json.RawMessage) map[string]resource {
	resources := map[string]resource{}
	for _, text := range manifests {
		fields, isObject := decoded(text).(map[string]any)
		if !isObject {
			continue
		}
		object := unstructured.Unstructured{Object: fields}
		name := object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+cmp.Or(object.GetName(), object.GetGenerateName()), "/")
		id := name + " " + object.GroupVersionKind().Group
		// Hooks may share a generateName.
		for object.GetName() == "" && resources[id].fields != nil {
			id += "+"
		}
		for _, path := range notCompared {
			unstructured.RemoveNestedField(fields, path...)
		}
		dropIfEmpty(fields, "metadata", "annotations")
		dropIfEmpty(fields, "metadata")
		resources[id] = resource{name, fields}
	}
	return resources
}

func dropIfEmpty(fields map[string]any, path ...string) {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...) // then it is not there
	if object, _ := value.(map[string]any); len(object) == 0 {
		unstructured.RemoveNestedField(fields, path...)
	}
}
