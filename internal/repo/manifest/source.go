package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// memo keeps what is costly to work out, as several roots can lead to one source.
type memo struct {
	// sources and expansions hold a func() *content, mentions a file's mention, and trees what a checkout holds.
	sources, expansions, mentions, trees sync.Map
}

// once works out what an object leads to. A panic on the way is that object's fault.
func (r *reader) once(known *sync.Map, key any, of *object, compute func() *content) *content {
	entry, _ := known.LoadOrStore(key, sync.OnceValue(func() *content {
		c := r.guardedContent(of.place(), compute)
		if of.app != nil {
			c.owner = of
		}
		return c
	}))
	return entry.(func() *content)()
}

// recipe is how one source is rendered.
type recipe struct {
	// key is the kustomization or Chart.yaml, if there is one. files are all that rendering is known to read.
	key   string
	files []string
	// valueFiles are those of files that are read as Helm's values, so that their comments mean nothing.
	valueFiles []string
	// inline is what the app itself adds, such as Helm values.
	inline []byte
	// lacks is what rendering would need, and is not at hand.
	lacks []lack
	// unknownInputs says why Argo CD may read other files too, or is "".
	unknownInputs string
	// asksCluster means that what it renders may depend on the cluster's version or APIs.
	asksCluster bool
	// render returns the manifests. With onlyApps it may leave out what bears on no order.
	render func(onlyApps bool) ([]part, error)
}

// include takes in all that another recipe depends on.
func (made *recipe) include(other recipe) {
	made.files, made.valueFiles = append(made.files, other.files...), append(made.valueFiles, other.valueFiles...)
	made.inline = append(append(made.inline, '\n'), other.inline...)
	made.lacks = append(made.lacks, other.lacks...)
	made.unknownInputs = cmp.Or(made.unknownInputs, other.unknownInputs)
	made.asksCluster = made.asksCluster || other.asksCluster
}

// part is some of a source's manifests.
type part struct {
	from origin
	text []byte
	// generated means that the text's lines are in no file.
	generated bool
	// isValues marks values of the argocd-apps chart, which stand for what it would render.
	isValues bool
	// declared is the object as a file has it, where the text is that object after Kustomize.
	declared *object
}

// lack is something that is not at hand.
type lack struct {
	what string
	at   ordering.Place
	// ordinary marks a chart from a registry, or its values, with no sign of Applications. Most apps have one, so it is worth no warning.
	ordinary bool
	// mayHoldApps means that there is such a sign.
	mayHoldApps bool
	// isRemoteBase marks a kustomization's entry that is a URL, which is then all of what.
	isRemoteBase bool
}

// errNoCheckout is the error for a source in a repository that is not at hand.
type errNoCheckout string

func (e errNoCheckout) Error() string { return string(e) + " is no remote of this checkout" }

// sources returns an app's sources. For a hydrated app that is the dry one, whose rendering is what gets synced.
func (o *object) sources() []*yaml.Node {
	if dry := get(o.spec, "sourceHydrator", "drySource"); dry != nil {
		return []*yaml.Node{dry}
	}
	if all := items(o.spec, "sources"); len(all) > 0 {
		return all
	}
	if one := get(o.spec, "source"); one != nil {
		return []*yaml.Node{one}
	}
	return nil
}

func onlyLendsFiles(source *yaml.Node) bool {
	return text(source, "path") == "" && text(source, "chart") == "" && text(source, "ref") != ""
}

// childNamespace is what Argo CD gives a resource that names none.
func childNamespace(parent *argoapi.Application) string {
	return cmp.Or(parent.Spec.Destination.Namespace, parent.Namespace)
}

// follow returns what each of an app's sources holds.
func (r *reader) follow(app *object) (contents []*content) {
	if app.app.Unexpanded || app.app.UID != "" {
		// One that was read from a cluster lists its children itself.
		return nil
	}
	for i, source := range app.sources() {
		if onlyLendsFiles(source) {
			continue
		}
		read := func() *content { return r.readSource(app, source) }
		contents = append(contents, r.once(&r.memo.sources, fmt.Sprint(app.copyKey(), i), app, read))
	}
	return contents
}

func (r *reader) readSource(app *object, source *yaml.Node) *content {
	c := r.newContent(childNamespace(app.app.Application))
	made, folder, err := r.recipeOf(app, source)
	if foreign := errNoCheckout(""); errors.As(err, &foreign) {
		c.foreign, c.files = string(foreign), made.files
		return c
	}
	if c.folder = folder.path; folder.path != "" {
		c.repository, c.revision = argoapi.Repository(text(source, "repoURL")), text(source, "targetRevision")
	}
	c.notWhole = err != nil || made.lacks != nil
	if err == nil {
		err = c.cook(made)
	}
	limit := overLimit("")
	switch {
	case errors.Is(err, errNoPath):
		c.missingPath(app, source)
	case errors.As(err, &limit):
		c.fault(FaultLimit, app.place(), fmt.Sprintf("the source of %s cannot be rendered: %v", app.id(), err), "Split or simplify it, or skip it with --exclude.")
	case err != nil:
		c.faults = append(c.faults, gap(app, app.place(), err.Error()))
	case len(c.objects) > 0 && app.app.Spec.Destination.Server != "" && app.app.Spec.Destination.Cluster() != "in-cluster":
		c.objects = nil
		c.faults = append(c.faults, gap(app, app.place(), "its Applications go to "+app.app.Spec.Destination.Server+", for another Argo CD"))
	}
	for _, missing := range made.lacks {
		if missing.isRemoteBase {
			c.remoteBases = append(c.remoteBases, RemoteBase{App: app.id(), URL: missing.what, Place: missing.at})
		}
		fault := gap(app, cmp.Or(missing.at, app.place()), "it needs "+missing.what+", and syncdag fetches and runs nothing")
		switch {
		case missing.ordinary:
		case missing.mayHoldApps || r.mayHoldApps(made):
			c.faults = append(c.faults, fault)
		default:
			c.unlikelyGaps = append(c.unlikelyGaps, fault)
		}
	}
	return c
}

// missingPath is lint's to report, unless the app looks like a parent or the folder may be the wrong one.
func (c *content) missingPath(app *object, source *yaml.Node) {
	fault := ordering.Fault{Name: FaultMissingPath, Warning: true, Place: app.place(), Apps: []string{app.id()},
		Cause: fmt.Sprintf("%s has the path %s, which this checkout lacks", app.id(), text(source, "path")), Remedy: "Correct the path, or check out the branch that has it."}
	// The children of an app go to its destination, which is where Argo CD is unless they are for another one.
	looksLikeParent := app.app.Spec.Destination.Namespace == app.app.Namespace
	folderWasGiven := c.reader.checkouts.given[argoapi.Repository(text(source, "repoURL"))]
	if folderWasGiven {
		fault.Remedy = "Check that --repo names a clone of its repository, at a branch that has the path."
	}
	if looksLikeParent || folderWasGiven {
		fault.Name = FaultNotFollowed
		c.faults = append(c.faults, fault)
	} else {
		c.missing = append(c.missing, fault)
	}
}

// gapCause stands between an app and why its source was not followed.
const gapCause = " manages may be missing: "

func gap(app *object, place ordering.Place, why string) ordering.Fault {
	return ordering.Fault{Name: FaultNotFollowed, Warning: true, Place: place, Apps: []string{app.id()},
		Cause:  "Applications that " + app.id() + gapCause + argoapi.OneLine(why),
		Remedy: fmt.Sprintf("Use --live, or render the source yourself and pipe it in, adding: - --parent %s", app.id())}
}

// cook renders a recipe and reads the result, unless its text shows that it makes no Application.
func (c *content) cook(made recipe) error {
	c.key, c.files = made.key, made.files
	c.hasHook = slices.ContainsFunc(made.files, func(file string) bool { return c.reader.mentionIn(file).hook })
	// A template may get its Applications from a library chart.
	mayCallWhatIsMissing := made.lacks != nil && slices.ContainsFunc(made.files, c.reader.callsTemplates)
	if made.render == nil || !c.reader.mayBearOnOrder(made) && !mayCallWhatIsMissing {
		return nil
	}
	parts, err := made.render(true)
	for _, p := range parts {
		c.readPart(p)
	}
	c.notWhole = c.notWhole || err != nil
	if !c.reader.mayHoldApps(made) && !mayCallWhatIsMissing {
		return nil
	}
	return err
}

var errNoPath = errors.New("its path does not exist")

// recipeOf also returns the source's folder, if it has one.
func (r *reader) recipeOf(app *object, source *yaml.Node) (made recipe, folder origin, err error) {
	err = guarded(func() (err error) {
		made, folder, err = r.recipeByKind(app, source)
		return err
	})
	return made, folder, err
}

// recipeByKind tells the kinds of source apart as Argo CD does.
func (r *reader) recipeByKind(app *object, source *yaml.Node) (recipe, origin, error) {
	url := text(source, "repoURL")
	if chart := text(source, "chart"); chart != "" || strings.HasPrefix(url, "oci://") {
		made, err := r.remoteChart(app, source, cmp.Or(chart, filepath.Base(url)))
		return made, origin{}, err
	}
	root, atHand := r.checkouts.of(url)
	if url == "" {
		return recipe{}, origin{}, nil
	} else if !atHand {
		// Its values may be here all the same.
		wanted, _ := r.releaseOf(app, source, origin{}, origin{})
		return wanted.recipe(), origin{}, errNoCheckout(url)
	}
	relative := filepath.Clean(filepath.FromSlash(text(source, "path")))
	path, err := r.checkouts.confine(filepath.Join(root.path, relative))
	if errors.Is(err, fs.ErrNotExist) {
		return recipe{}, origin{}, errNoPath
	} else if err != nil || !filepath.IsLocal(relative) {
		return recipe{}, origin{}, errors.New("its path leads outside the checkout")
	}
	folder := origin{filepath.Join(root.name, relative), path}
	if r.excluded(folder.name, relative) {
		return recipe{unknownInputs: "its folder is excluded"}, folder, nil
	}
	source, overrides := r.withOverrides(source, folder, r.instanceName(app))
	var made recipe
	explicit := func(field string) bool { return isSet(get(source, field)) }
	switch {
	case get(source, "plugin") != nil:
		made, err = r.pluginRecipe(folder)
	case explicit("directory"):
		made, err = r.directoryRecipe(root, folder, get(source, "directory"))
	case !explicit("helm") && kustomizationIn(path) != "":
		made = r.kustomizeRecipe(folder, &appSettings{get(source, "kustomize"), r.buildVariables(app, source)})
	case explicit("helm") || exists(filepath.Join(path, chartFile)):
		made, err = r.chartOfApp(app, source, root, folder)
	default:
		made, err = r.directoryRecipe(root, folder, nil)
	}
	made.files = append(made.files, overrides...)
	return made, folder, err
}

// isSet reports a node that holds more than zero values, which Argo CD takes for no setting at all.
func isSet(node *yaml.Node) bool {
	if node == nil || node.Kind == yaml.ScalarNode {
		return node != nil && node.Tag != "!!null" && node.Value != "" && node.Value != "false"
	}
	for _, value := range fields(node) {
		if isSet(value) {
			return true
		}
	}
	return len(items(node)) > 0
}

// withOverrides lays the files with which a folder can change its own source over it.
func (r *reader) withOverrides(source *yaml.Node, folder origin, app string) (_ *yaml.Node, files []string) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + app + ".yaml"} {
		file := filepath.Join(folder.path, name)
		if text, err := r.checkouts.read(file); err == nil {
			documents, _ := parse(text) // Argo CD reports a broken one
			for _, document := range documents {
				source = merge(source, document)
			}
			files = append(files, file)
		}
	}
	return source, files
}
