package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// assembly turns a forest into a Result.
type assembly struct {
	*reader
	Result
	settings argoapi.Settings
	// named holds the keys of the units that the user named, and the files that those take in.
	named   map[string]bool
	noted   map[*content]bool
	foreign map[string][]*object
	sources []*content
	// unlikelyGaps are those of the sources.
	unlikelyGaps ordering.Faults
}

func (r *reader) assemble(units []*unit, given *content) Result {
	slices.SortStableFunc(units, plainFirst)
	f := r.findRoots(units)
	// Sets that were expanded before a cluster Secret was met must see it too.
	if found := f.clusters(); r.options.Clusters == "" && len(found) > 0 {
		r.clusters = found
		r.memo.expansions.Clear()
		f = r.findRoots(units)
	}
	a := &assembly{reader: r, settings: argoapi.Settings{Data: map[string]string{}}, named: map[string]bool{}, noted: map[*content]bool{}, foreign: map[string][]*object{}}
	a.Result.reader, a.objects, a.Faults = r, map[string]*object{}, given.faults
	for _, u := range units {
		if !u.shadowed {
			for _, file := range append([]string{u.key}, u.uses...) {
				a.named[file] = true
			}
		}
	}
	if f.alternatives != nil {
		a.Faults = append(a.Faults, r.askForOne(f.alternatives))
		return a.Result
	}
	for _, t := range f.reached {
		a.addTree(t, false)
	}
	a.addUnreached(f.unreached)
	a.giveStdinItsParent()
	a.Faults = slices.Concat(a.Faults, a.otherRepositories(), a.otherRevisions(), a.unnamedApps())
	a.settings.InheritAll(a.Projects)
	a.ParentsWaitForHealth = a.settings.ChecksApplicationHealth()
	a.LikelyGaps = tidy(a.Gaps())
	a.Faults = tidy(append(a.Faults, a.unlikelyGaps...))
	a.Unrendered = slices.Compact(slices.Sorted(slices.Values(a.Unrendered)))
	return a.Result
}

// tidy returns faults as people are to read them.
func tidy(faults ordering.Faults) ordering.Faults {
	faults = slices.Clone(faults)
	faults.Sort()
	for i, fault := range faults {
		faults[i].Cause, faults[i].Remedy = argoapi.WithoutPasswords(fault.Cause), argoapi.WithoutPasswords(fault.Remedy)
	}
	return faults.Merged(sameCause)
}

// sameCause is one for the faults that are worth one message, as when many apps need a plugin.
func sameCause(fault ordering.Fault) string {
	if _, why, isGap := strings.Cut(fault.Cause, gapCause); isGap {
		return why
	}
	return fault.Place.String() + fault.Cause
}

func (f forest) clusters() []cluster {
	byName := map[string]cluster{}
	for _, t := range slices.Concat(f.unreached, f.alternatives, f.reached) {
		for _, c := range t.contents {
			for _, found := range c.clusters {
				byName[found.secret] = found
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b cluster) int { return cmp.Compare(a.secret, b.secret) })
}

func (a *assembly) isNamed(m *member) bool {
	if m.set != nil {
		return a.isNamed(m.set)
	}
	return m.from.path == "" || a.named[m.from.path] || a.named[m.in.key] || a.named[pipedPrefix+m.id()] || a.named[pipedPrefix+m.bareID()]
}

func (a *assembly) addTree(t *tree, unreached bool) {
	a.declaring = append(append(a.declaring, t.unit.key), t.unit.uses...)
	// A fault in what is left out must not stop a command that acts on the rest.
	selected := map[*content]bool{t.unit.content: !t.unit.shadowed || a.options.Selection != Named}
	for _, m := range t.members {
		leftOut := a.options.Selection == Named && !a.isNamed(m)
		parent := ""
		if m.parent != nil {
			parent = m.parent.id()
		}
		if m.app == nil {
			set := *m.object.set
			set.Parent = parent
			a.Sets = append(a.Sets, set)
			selected[a.expansion(m.object)] = !leftOut
			continue
		}
		app := *m.app
		app.Parent, app.LeftOut, app.Unreached = parent, leftOut, unreached
		// Two roots may share an app, which is no reason to refuse either.
		if known := a.objects[app.ID()]; known != nil && (m.parent != nil || leftOut) || app.Unexpanded && a.options.Selection != Reached {
			continue
		}
		a.Apps, a.objects[app.ID()] = append(a.Apps, app), m.object
	}
	for _, c := range t.contents {
		chosen, known := selected[c]
		a.addContent(c, chosen || !known && a.options.Selection != Named)
	}
}

func (a *assembly) addContent(c *content, selected bool) {
	if a.noted[c] {
		return
	}
	a.noted[c], a.sources = true, append(a.sources, c)
	for _, fault := range c.faults {
		isGap := slices.Contains([]string{FaultSetNeedsCluster, FaultKustomize, FaultHelmTemplate}, fault.Name)
		fault.Warning = fault.Warning || !selected && !a.namesFileOf(c, fault) || isGap && a.options.Selection == Reached && len(c.objects) > 0
		a.Faults = append(a.Faults, fault)
	}
	for _, project := range c.projects {
		a.Projects = append(a.Projects, project.DeepCopy())
	}
	for _, declared := range c.appGraphs {
		a.addAppGraph(declared)
	}
	if c.notWhole && c.owner != nil {
		a.Unrendered = append(a.Unrendered, c.owner.id())
	}
	a.declaring, a.unlikelyGaps = append(a.declaring, c.consulted...), append(a.unlikelyGaps, c.unlikelyGaps...)
	maps.Copy(a.settings.Data, c.settings)
	a.Strays, a.MissingPaths, a.Values = append(a.Strays, c.strays...), append(a.MissingPaths, c.missing...), cmp.Or(a.Values, c.values)
	a.RemoteBases = append(a.RemoteBases, c.remoteBases...)
	if c.hasHook && c.owner != nil && len(c.objects) == 0 {
		a.WithHooks = append(a.WithHooks, c.owner.id())
	}
	if c.foreign != "" {
		a.foreign[c.foreign] = append(a.foreign[c.foreign], c.owner)
	}
}

func (a *assembly) addAppGraph(declared DeclaredAppGraph) {
	if slices.ContainsFunc(a.DeclaredAppGraphs, declared.isCopyOf) {
		return
	}
	a.DeclaredAppGraphs = append(a.DeclaredAppGraphs, declared)
	a.AppGraphs = append(a.AppGraphs, declared.AppGraph)
	a.Faults = append(a.Faults, declared.faults...)
}

// namesFileOf reports whether a fault is in a file that the user named, although a source read it.
func (a *assembly) namesFileOf(c *content, fault ordering.Fault) bool {
	path, err := resolve(fault.File)
	return err == nil && a.named[path] && slices.Contains(c.files, path)
}

// addUnreached names what no root reaches. A command that acts still takes what the user named of it.
func (a *assembly) addUnreached(trees []*tree) {
	var files []string
	for _, t := range trees {
		own := t.unit.content
		if own.hasBrokenAppGraph && len(own.objects) == 0 && !t.unit.shadowed {
			a.addTree(t, true)
			continue
		}
		if len(own.objects) > 0 && own.values == nil || own.choices != nil || own.partial || own.faults.Err() != nil && !t.unit.shadowed {
			files = append(files, t.unit.from.name)
		}
		repeats := slices.ContainsFunc(t.members, func(m *member) bool { return a.objects[m.id()] != nil })
		takenAllTheSame := a.options.Selection != Reached && !repeats || len(own.objects) == 0 && own.faults == nil
		if takenAllTheSame && !t.unit.shadowed {
			a.addTree(t, true)
			continue
		}
		a.leftOut = append(a.leftOut, t)
		if len(own.objects) > 0 && own.values != nil && !t.unit.shadowed {
			files = append(files, t.unit.from.name)
		}
	}
	if files == nil {
		return
	}
	slices.Sort(files)
	effect := "so their Applications are left out"
	if a.options.Selection != Reached {
		effect = "so their Applications are not in the roots' order"
	}
	a.Faults = append(a.Faults, ordering.Fault{Name: FaultUnreached, Warning: true, Cause: fmt.Sprintf("no root reaches these, %s: %s", effect, listed(files)),
		Remedy: fmt.Sprintf("To see one by itself, run `%s %s`. --exclude silences this.", a.options.Command, quoted(files[0]))})
}

func (a *assembly) giveStdinItsParent() {
	if a.options.Parent == "" {
		return
	}
	var parent *ordering.App
	for i := range a.Apps {
		if a.Apps[i].ID() == a.options.Parent || a.Apps[i].Name == a.options.Parent {
			parent = &a.Apps[i]
		}
	}
	if parent == nil {
		a.Faults = append(a.Faults, ordering.Fault{Name: ordering.FaultBadConfig, Cause: "--parent " + a.options.Parent + " is not in the input", Remedy: "Name its file too, beside -."})
		return
	}
	for i := range a.Apps {
		app := &a.Apps[i]
		if own := a.objects[app.ID()]; app != parent && own.from.path == "" && app.Parent == "" && app.Set() == "" {
			app.Parent = parent.ID()
			if !own.hasNamespace {
				app.Application = app.DeepCopy()
				app.Namespace = childNamespace(parent.Application)
				a.objects[app.ID()] = own
			}
		}
	}
	for i := range a.Sets {
		if set := &a.Sets[i]; set.Place.File == "stdin" {
			set.Parent = cmp.Or(set.Parent, parent.ID())
		}
	}
	// What it renders has been given, so that it could not be followed is no gap.
	isParents := func(f ordering.Fault) bool {
		return f.Name == FaultNotFollowed && slices.Equal(f.Apps, []string{parent.ID()})
	}
	a.Faults, a.unlikelyGaps = slices.DeleteFunc(a.Faults, isParents), slices.DeleteFunc(a.unlikelyGaps, isParents)
	a.Unrendered = slices.DeleteFunc(a.Unrendered, func(id string) bool { return id == parent.ID() })
	for url, apps := range a.foreign {
		a.foreign[url] = slices.DeleteFunc(apps, func(o *object) bool { return o.id() == parent.ID() })
	}
}
