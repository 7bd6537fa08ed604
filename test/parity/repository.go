package parity

import (
	"maps"
	"slices"
	"strings"
)

// Kind is a sort of resource.
type Kind string

// The kinds. Guarded is a ConfigMap with a finalizer, Migration a hook that runs a Job, and Seed a hook that keeps data.
// Widget is a custom resource, which comes with its CRD.
const (
	ConfigMap  Kind = "configmap"
	Guarded    Kind = "guarded"
	Deployment Kind = "deployment"
	Service    Kind = "service"
	Claim      Kind = "claim"
	Job        Kind = "job"
	Migration  Kind = "migration"
	Seed       Kind = "seed"
	Widget     Kind = "widget"
)

// IsHook reports a kind that Argo CD does not compare.
func (k Kind) IsHook() bool { return k == Migration || k == Seed }

// Resource is one manifest.
type Resource struct {
	Kind Kind
	App  string
	// Version grows with each change.
	Version int
}

// App is one child of the root.
type App struct {
	Folder string
	// Settings are as the script has them, such as "helm", "prune" or "wave=1".
	Settings []string
	// Stamp is a Helm parameter in its spec.
	Stamp int
	// Fault is typo, unhealthy or empty.
	Fault string
}

// Has reports one of its settings.
func (a App) Has(setting string) bool { return slices.Contains(a.Settings, setting) }

// IsChart reports an app that Helm renders: from git (helm), from a registry with its values in git (values), or from a registry's newest version (range).
func (a App) IsChart() bool { return a.Has("helm") || a.Has("values") || a.Has("range") }

// Namespace is where its Application is.
func (a App) Namespace() string {
	if a.Has("elsewhere") {
		return OtherNamespace
	}
	return "argocd"
}

func (a App) value(key string) string {
	for _, setting := range a.Settings {
		if value, found := strings.CutPrefix(setting, key+"="); found {
			return value
		}
	}
	return ""
}

func (a App) without(setting string) App {
	a.Settings = slices.DeleteFunc(slices.Clone(a.Settings), func(other string) bool { return other == setting })
	return a
}

// Tree is what one commit holds.
type Tree struct {
	Apps      map[string]App
	Resources map[string]Resource
}

func (t Tree) clone() Tree { return Tree{maps.Clone(t.Apps), maps.Clone(t.Resources)} }

// HasFault reports an app that the script has broken.
func (t Tree) HasFault() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.Apps)), func(app App) bool { return app.Fault != "" })
}

func (t Tree) resourcesOf(app string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Resources)), func(name string) bool { return t.Resources[name].App != app })
}

// Repository is the work tree and its commits.
type Repository struct {
	Tree
	commits []Tree
}

// NewRepository returns an empty one.
func NewRepository() *Repository {
	return &Repository{Tree: Tree{map[string]App{}, map[string]Resource{}}}
}

// Commit returns the work tree as it is now.
func (r *Repository) Commit() Tree {
	r.commits = append(r.commits, r.clone())
	return r.clone()
}

// Apply reports whether the step is an edit of the work tree.
func (r *Repository) Apply(step Step) bool {
	edit := edits[step[0]]
	if edit != nil {
		edit(r, step[1:])
	}
	return edit != nil
}

var edits = map[string]func(r *Repository, args []string){
	"app":        (*Repository).addApp,
	"drop":       (*Repository).dropApp,
	"rename-app": (*Repository).renameApp,
	"split":      (*Repository).splitApp,
	"respec":     editingApp(func(app App, _ []string) App { app.Stamp++; return app }),
	"toggle":     editingApp(toggle),
	"typo":       editingApp(func(app App, _ []string) App { app.Fault = "typo"; return app }),
	"break":      editingApp(func(app App, _ []string) App { app.Fault = "unhealthy"; return app }),
	"mend":       (*Repository).mend,
	"revert":     (*Repository).revert,
	"add":        (*Repository).add,
	"change":     (*Repository).change,
	"remove":     func(r *Repository, args []string) { delete(r.Resources, args[0]) },
	"rename":     (*Repository).rename,
	"move":       (*Repository).move,
}

func (r *Repository) hasApp(name string) bool {
	_, exists := r.Apps[name]
	return exists
}

func (r *Repository) addApp(args []string) {
	app := App{Folder: args[0], Settings: args[1:]}
	if dependency := app.value("after"); !r.hasApp(dependency) {
		app = app.without("after=" + dependency)
	}
	if !r.hasApp(args[0]) {
		r.Apps[args[0]] = app
	}
}

func (r *Repository) dropApp(args []string) {
	if len(r.Apps) == 1 {
		return
	}
	for _, name := range r.resourcesOf(args[0]) {
		delete(r.Resources, name)
	}
	delete(r.Apps, args[0])
	for name, app := range r.Apps {
		r.Apps[name] = app.without("after=" + args[0])
	}
}

func (r *Repository) renameApp(args []string) {
	from, to := args[0], args[1]
	if !r.hasApp(from) || r.hasApp(to) {
		return
	}
	r.Apps[to] = r.Apps[from]
	for _, name := range r.resourcesOf(from) {
		r.Resources[name] = Resource{r.Resources[name].Kind, to, r.Resources[name].Version}
	}
	for name, app := range r.Apps {
		if app.Has("after=" + from) {
			app = app.without("after=" + from)
			app.Settings = append(app.Settings, "after="+to)
			r.Apps[name] = app
		}
	}
	delete(r.Apps, from)
}

func (r *Repository) splitApp(args []string) {
	from, to := args[0], args[1]
	if !r.hasApp(from) || r.hasApp(to) {
		return
	}
	r.Apps[to] = App{Folder: to, Settings: r.Apps[from].Settings}
	for i, name := range r.resourcesOf(from) {
		if i%2 == 0 {
			r.move([]string{name, to})
		}
	}
}

func editingApp(change func(app App, args []string) App) func(*Repository, []string) {
	return func(r *Repository, args []string) {
		if r.hasApp(args[0]) {
			r.Apps[args[0]] = change(r.Apps[args[0]], args[1:])
		}
	}
}

func toggle(app App, args []string) App {
	if app.Has(args[0]) {
		return app.without(args[0])
	}
	app.Settings = append(slices.Clone(app.Settings), args[0])
	return app
}

func (r *Repository) mend([]string) {
	for name, app := range r.Apps {
		app.Fault = ""
		r.Apps[name] = app
	}
}

func (r *Repository) revert([]string) {
	if len(r.commits) > 1 {
		r.Tree = r.commits[len(r.commits)-2].clone()
	}
}

func (r *Repository) add(args []string) {
	if _, exists := r.Resources[args[2]]; !exists && r.hasApp(args[0]) {
		r.Resources[args[2]] = Resource{Kind(args[1]), args[0], 1}
	}
}

func (r *Repository) change(args []string) {
	if resource, exists := r.Resources[args[0]]; exists {
		resource.Version++
		r.Resources[args[0]] = resource
	}
}

func (r *Repository) rename(args []string) {
	if resource, exists := r.Resources[args[0]]; exists {
		delete(r.Resources, args[0])
		r.Resources[args[1]] = resource
	}
}

func (r *Repository) move(args []string) {
	if resource, exists := r.Resources[args[0]]; exists && r.hasApp(args[1]) {
		resource.App = args[1]
		r.Resources[args[0]] = resource
	}
}
