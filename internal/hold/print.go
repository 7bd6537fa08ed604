package hold

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
	"github.com/syncdag/syncdag/internal/workflow/encode"
)

type projectValues struct {
	Name        string           `json:"name,omitempty"`
	SyncWindows []argoapi.Window `json:"syncWindows"`
}

// YAML returns what to commit: AppProjects, or the projects of the argocd-apps
// chart where the apps came from its values. A merge replaces a list, so each
// project's list has the windows that the input shows it to have already.
func YAML(in ordering.Input, holds []Hold, values *manifest.Values) (string, error) {
	if holds == nil {
		return "", nil
	}
	var projects []*argoapi.AppProject
	var list []projectValues
	byName := map[string]projectValues{}
	for _, hold := range holds {
		project := &argoapi.AppProject{}
		project.APIVersion, project.Kind = argoapi.GroupVersion.String(), "AppProject"
		project.Namespace, project.Name = argoapi.SplitID(hold.Project)
		if i := slices.IndexFunc(in.Projects, func(known *argoapi.AppProject) bool { return known.ID() == hold.Project }); i >= 0 {
			project.Spec.SyncWindows = slices.DeleteFunc(slices.Clone(in.Projects[i].Spec.SyncWindows), func(w argoapi.Window) bool { return w.HoldOwner() == hold.Window.HoldOwner() })
		}
		project.Spec.SyncWindows = append(project.Spec.SyncWindows, hold.Window)
		projects, list = append(projects, project), append(list, projectValues{project.Name, project.Spec.SyncWindows})
		byName[project.Name] = projectValues{SyncWindows: project.Spec.SyncWindows}
	}
	if values == nil {
		text, err := encode.YAML(projects...)
		return "# Merge syncWindows into each AppProject in git. These are not whole projects.\n" + string(text), err
	}
	text, err := encode.YAML(byName)
	if values.List {
		text, err = encode.YAML(list)
	}
	nested := string(text)
	for _, key := range slices.Backward(append(slices.Clone(values.Keys), "projects")) {
		quoted, _ := encode.YAML(key) // cannot fail for a string
		nested = strings.TrimSpace(string(quoted)) + ":\n  " + strings.ReplaceAll(strings.TrimSpace(nested), "\n", "\n  ") + "\n"
	}
	return "# Merge syncWindows into each project in the chart's values.\n" + nested, err
}
