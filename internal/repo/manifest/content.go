package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// content is what a unit holds, a source renders or a set generates.
type content struct {
	reader *reader
	// namespace is given to objects that have none.
	namespace string
	objects   []*object
	projects  []*argoapi.AppProject
	appGraphs []DeclaredAppGraph
	clusters  []cluster
	settings  map[string]string
	values    *Values
	strays    []Stray
	// missing and remoteBases are for lint alone.
	faults, missing ordering.Faults
	remoteBases     []RemoteBase
	// unlikelyGaps are those in a source with no sign of Applications.
	unlikelyGaps ordering.Faults

	// key and files are the recipe's.
	key   string
	files []string
	// hasHook means that one of the files declares a sync hook.
	hasHook bool
	// owner is the app whose source it is. folder, repository and revision are that source's, where it is at hand, and foreign its URL where it is not.
	owner                                 *object
	folder, repository, revision, foreign string
	// choices are flags of which a chart needs one.
	choices []string
	// partial marks what has Applications that cannot be read by themselves, such as values that only change others.
	partial bool
	// hasBrokenAppGraph marks what must not be passed over, although no root may reach it: its gates would be lost.
	hasBrokenAppGraph bool
	// notWhole marks a source that could not be rendered, or only in part.
	notWhole bool
	// consulted are the files that a set's generators read.
	consulted []string
}

func (r *reader) newContent(namespace string) *content {
	return &content{reader: r, namespace: namespace}
}

// object is an Application or an ApplicationSet.
type object struct {
	app  *ordering.App
	set  *ordering.Set
	spec *yaml.Node
	from origin
	// hasNamespace is false where it took the default.
	hasNamespace bool
}

func (o *object) name() string {
	if o.app != nil {
		return o.app.Name
	}
	return o.set.Name
}

func (o *object) place() ordering.Place {
	if o.app != nil {
		return o.app.Place
	}
	return o.set.Place
}

func (o *object) id() string {
	if o.app != nil {
		return o.app.ID()
	}
	return "applicationset:" + o.set.ID()
}

// bareID is the ID with no namespace.
func (o *object) bareID() string { return fmt.Sprint(o.app != nil, " ", o.name()) }

const pipedPrefix = "piped "

// pipedKey is the key of an object on stdin, which a source takes in by rendering one of that name.
func (o *object) pipedKey() string {
	if o.hasNamespace {
		return pipedPrefix + o.id()
	}
	return pipedPrefix + o.bareID()
}

// copyKey is the same for copies of one object, such as a root and the manifest by which it manages itself.
func (o *object) copyKey() string {
	key := []byte(o.id())
	if o.set != nil {
		return string(appendJSON(key, cmp.Or(get(o.spec, "generators"), scalar("")), ""))
	}
	for _, source := range o.sources() {
		key = appendJSON(key, source, "")
	}
	return string(key) + o.app.Spec.Destination.Namespace + " " + o.app.Spec.Destination.Cluster()
}

func (c *content) fault(name string, place ordering.Place, cause, remedy string) {
	c.faults = append(c.faults, ordering.Fault{Name: name, Place: place, Cause: cause, Remedy: remedy})
}

func (c *content) unreadable(name string, err error) {
	if broken := (*lineError)(nil); errors.As(err, &broken) {
		c.broken(origin{name: name}, broken, true)
		return
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	c.fault(FaultUnreadable, ordering.Place{File: name}, "cannot be read: "+err.Error(), "Check the path and its permissions.")
}

func (c *content) brokenText(from origin, err *lineError, text []byte) {
	isAppGraph := appGraphKind.Match(text)
	c.hasBrokenAppGraph = c.hasBrokenAppGraph || isAppGraph
	c.broken(from, err, isAppGraph || mentionsApps(text))
}

func (c *content) broken(from origin, err *lineError, isNeeded bool) {
	fault := ordering.Fault{Name: FaultBrokenYAML, Place: from.at(err.line), Cause: "broken YAML: " + err.cause,
		Remedy: "Correct it near this line (indent with spaces, close quotes and brackets), or skip the file with --exclude."}
	if err.overLimit {
		fault.Name, fault.Cause, fault.Remedy = FaultLimit, "the file "+err.cause, "Split or simplify it, or skip it with --exclude."
	} else if fault.Warning = !isNeeded; fault.Warning {
		fault.Cause += "; skipped, as it holds no Application"
	}
	c.faults = append(c.faults, fault)
}

// failedToRender reports why a chart or a kustomization that the user named could not be read whole, if so.
func (c *content) failedToRender(name string, folder origin, place ordering.Place, made recipe, err error, remedy string) {
	if limit := overLimit(""); errors.As(err, &limit) {
		name, remedy = FaultLimit, "Split or simplify it, or skip it with --exclude."
	}
	if err != nil {
		c.fault(name, place, fmt.Sprintf("cannot render %s: %s", folder.name, argoapi.OneLine(err.Error())), remedy)
		return
	}
	for _, missing := range made.lacks {
		// Beside Applications, a remote base or a plugin may well make more of them.
		if missing.mayHoldApps || len(c.objects) > 0 && !missing.ordinary {
			c.fault(name, cmp.Or(missing.at, place), fmt.Sprintf("cannot render all of %s: it needs %s, and syncdag fetches nothing", folder.name, missing.what), remedy)
		}
	}
}

func (c *content) readFile(from origin) {
	if text, err := readFileText(from.path); err != nil {
		c.unreadable(from.name, err)
	} else {
		c.readText(from, text)
	}
}

func (c *content) readText(from origin, text []byte) {
	documents, broken := parse(text)
	switch braces := bytes.Contains(text, []byte("{{")); {
	case braces && (broken != nil && helmAction.Match(text) || slices.ContainsFunc(documents, templated)):
		if mentionsApps(text) {
			c.fault(FaultHelmTemplate, from.at(1), "this is an unrendered template that may hold Applications, so the graph would be incomplete",
				"Name the folder of its chart, or skip it with --exclude.")
		}
	case broken != nil:
		c.brokenText(from, broken, text)
	default:
		for _, document := range documents {
			c.readDocument(from, document)
		}
	}
}

func (c *content) readPart(p part) {
	if !p.generated {
		c.readText(p.from, p.text)
		return
	}
	text := p.manifests()
	if !bearsOnOrder(text) {
		return
	}
	documents, broken := parse(text)
	if broken != nil {
		broken.line = 1
		c.brokenText(p.from, broken, text)
	}
	known := len(c.objects)
	for _, document := range documents {
		atFirstLine(document)
		c.readDocument(p.from, document)
	}
	for _, o := range c.objects[known:] {
		if p.declared != nil {
			o.pointBack(p.declared)
		}
	}
	if p.isValues && len(c.objects) > known {
		c.values = cmp.Or(c.values, &Values{})
	}
}

// atFirstLine is for rendered text, whose lines are in no file.
func atFirstLine(node *yaml.Node) {
	node.Line = 1
	for _, child := range node.Content {
		atFirstLine(child)
	}
}
