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

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// memo keeps what is costly to work out, as several roots can lead to one source.
type memo struct {
	// sources and expansions hold a func() *content, mentions a file's mention, and trees what a checkout holds.
	sources, expansions, mentions, trees sync.Map
}

func once(known *sync.Map, key any, compute func() *content) *content {
	entry, _ := known.LoadOrStore(key, sync.OnceValue(compute))
	return entry.(func() *content)()
}

// recipe is how one source is rendered.
type recipe struct {
	// key is the kustomization or Chart.yaml, if there is one. files are all that rendering reads.
	key   string
	files []string
	// inline is what the app itself adds, such as Helm values.
	inline []byte
	// lacks is what rendering would need from the network.
	lacks []lack
	// render returns the manifests. With onlyApps it may leave out what bears on no order.
	render func(onlyApps bool) ([]part, error)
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

// lack is something that is not at hand. Most are charts and bases of ordinary workloads, and do not matter to the order.
type lack struct {
	what        string
	at          generator.Place
	mayHoldApps bool
	// isBase marks a remote resource of a kustomization, of which nothing at all is known.
	isBase bool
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
func childNamespace(parent *argocd.Application) string {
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
		contents = append(contents, once(&r.memo.sources, fmt.Sprint(app.copyKey(), i), func() *content { return r.readSource(app, source) }))
	}
	return contents
}

func (r *reader) readSource(app *object, source *yaml.Node) *content {
	c := r.newContent(childNamespace(app.app.Application))
	c.owner = app
	made, folder, err := r.recipeOf(app, source)
	if foreign := errNoCheckout(""); errors.As(err, &foreign) {
		c.foreign = string(foreign)
		return c
	}
	if c.folder = folder.path; folder.path != "" {
		c.repository, c.revision = argocd.Repository(text(source, "repoURL")), text(source, "targetRevision")
	}
	if err == nil {
		err = c.cook(made)
	}
	// The children of an app go to its destination, which is where Argo CD is unless they are for another one.
	looksLikeParent := app.app.Spec.Destination.Namespace == app.app.Namespace
	switch {
	case errors.Is(err, errNoPath):
		fault := generator.Fault{Name: FaultMissingPath, Warning: true, Place: app.place(), Apps: []string{app.id()},
			Cause: fmt.Sprintf("%s has the path %s, which this checkout lacks", app.id(), text(source, "path")), Remedy: "Correct the path, or check out the branch that has it."}
		if looksLikeParent {
			fault.Name = FaultNotFollowed
			c.faults = append(c.faults, fault)
		} else {
			c.missing = append(c.missing, fault)
		}
	case err != nil:
		c.gap(app, app.place(), err.Error())
	case len(c.objects) > 0 && app.app.Spec.Destination.Server != "" && app.app.Spec.Destination.Cluster() != "in-cluster":
		c.objects = nil
		c.gap(app, app.place(), "its Applications go to "+app.app.Spec.Destination.Server+", for another Argo CD")
	}
	for _, missing := range made.lacks {
		if missing.mayHoldApps || missing.isBase && len(c.objects) > 0 {
			c.gap(app, cmp.Or(missing.at, app.place()), "it needs "+missing.what+", and syncdag fetches nothing")
		}
	}
	return c
}

func (c *content) gap(app *object, place generator.Place, why string) {
	c.faults = append(c.faults, generator.Fault{Name: FaultNotFollowed, Warning: true, Place: place, Apps: []string{app.id()},
		Cause:  fmt.Sprintf("Applications that %s manages may be missing: %s", app.id(), argocd.OneLine(why)),
		Remedy: fmt.Sprintf("Use --live, or render the source yourself and pipe it in, adding: - --parent %s", app.id())})
}

// cook renders a recipe and reads the result, unless nothing in it could make an Application.
func (c *content) cook(made recipe) error {
	c.key, c.files = made.key, made.files
	c.hasHook = slices.ContainsFunc(made.files, func(file string) bool { return c.reader.mentionIn(file).hook })
	if made.render == nil || !c.reader.mayBearOnOrder(made) {
		return nil
	}
	parts, err := made.render(true)
	for _, p := range parts {
		c.readPart(p)
	}
	// What fails to render matters only if it could have made Applications.
	if err != nil && !c.reader.mayHoldApps(made) {
		return nil
	}
	return err
}

var errNoPath = errors.New("its path does not exist")

// recipeOf tells the kinds of source apart as Argo CD does. It also returns the source's folder, if it has one.
func (r *reader) recipeOf(app *object, source *yaml.Node) (recipe, origin, error) {
	url := text(source, "repoURL")
	if chart := text(source, "chart"); chart != "" || strings.HasPrefix(url, "oci://") {
		made, err := r.remoteChart(app, source, cmp.Or(chart, filepath.Base(url)))
		return made, origin{}, err
	}
	root, atHand := r.checkouts.of(url)
	if url == "" {
		return recipe{}, origin{}, nil
	} else if !atHand {
		return recipe{}, origin{}, errNoCheckout(url)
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
		return recipe{}, folder, nil
	}
	source, overrides := r.withOverrides(source, folder, app.app.Name)
	var made recipe
	explicit := func(field string) bool { return isSet(get(source, field)) }
	switch {
	case get(source, "plugin") != nil:
		made, err = r.pluginRecipe(folder)
	case explicit("directory"):
		made, err = r.directoryRecipe(folder, get(source, "directory"))
	case explicit("helm") || !explicit("kustomize") && exists(filepath.Join(path, chartFile)):
		made, err = r.chartOfApp(app, source, root, folder)
	case kustomizationIn(path) != "":
		made = r.kustomizeRecipe(folder, get(source, "kustomize"))
	default:
		made, err = r.directoryRecipe(folder, nil)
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
