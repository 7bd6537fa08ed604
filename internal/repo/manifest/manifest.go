// Package manifest reads Applications from a repository as Argo CD would: it starts from the
// files that the user names, and follows each app's sources. It never uses the network.
package manifest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Names of the faults that this package reports.
const (
	FaultUnreadable      = "unreadable"
	FaultBrokenYAML      = "broken-yaml"
	FaultLimit           = "over-limit"
	FaultBadManifest     = "bad-manifest"
	FaultHelmTemplate    = "helm-template"
	FaultKustomize       = "kustomize-failed"
	FaultSeveralOverlays = "several-overlays"
	FaultSetNeedsCluster = "set-needs-cluster"
	FaultNotFollowed     = "not-followed"
	FaultMissingPath     = "missing-path"
	FaultUnreached       = "unreached"
	FaultLeftOut         = "left-out"
)

// Selection says which of the apps that are found a command is about.
type Selection int

// The selections.
const (
	// Named takes the apps that the named files hold. Those found by following are known only for the order.
	Named Selection = iota
	// Followed also takes those found by following.
	Followed
	// Reached is for commands that only look: it takes what the roots reach, and shows what cannot be read as a gap.
	Reached
)

// Options say how to read.
type Options struct {
	Selection Selection
	// Namespace is given to apps that have none and no parent. The default is argocd.
	Namespace string
	// Exclude are globs of files and folders to skip. One with no slash matches at any depth.
	Exclude []string
	// Stdin is read for the path "-". Parent is the app that manages what it holds, if any.
	Stdin  io.Reader
	Parent string
	// Repos holds the folder of each repository that is not known by a git remote, by its URL.
	Repos map[string]string
	// ValueFiles and Set are Helm's -f and --set, for a chart that no app names.
	ValueFiles, Set []string
	// Clusters is a file of Argo CD's cluster Secrets.
	Clusters string
	// Command is how advice that names other paths begins. The default is "syncdag graph".
	Command string
}

// Result is what the paths hold.
type Result struct {
	ordering.Input
	Faults ordering.Faults
	// Strays are our annotations in places where they order nothing.
	Strays []Stray
	// MissingPaths are the sources that a checkout lacks, of apps that do not look like parents.
	MissingPaths ordering.Faults
	// RemoteBases are those that the apps' kustomizations take in.
	RemoteBases []RemoteBase
	// WithHooks are the apps whose files declare a sync hook.
	WithHooks []string
	// Values is set where apps came from values of the argocd-apps chart.
	Values *Values
	// DeclaredAppGraphs are those that the files hold.
	DeclaredAppGraphs []DeclaredAppGraph
	// Unrendered are the apps with a source that was not rendered whole, sorted. Most of those have no fault.
	Unrendered []string
	// LikelyGaps are the Gaps with a sign of Applications, or of which nothing at all is known.
	LikelyGaps ordering.Faults

	reader  *reader
	objects map[string]*object
	// declaring are the files that the apps were read from, and leftOut what no root reaches.
	declaring []string
	leftOut   []*tree
}

// Gaps are the faults of things that may hold Applications and could not be read.
func (r Result) Gaps() ordering.Faults {
	return slices.DeleteFunc(slices.Clone(r.Faults), func(f ordering.Fault) bool {
		return !slices.Contains([]string{FaultNotFollowed, FaultSetNeedsCluster, FaultKustomize, FaultHelmTemplate}, f.Name)
	})
}

// Order orders the apps, and returns the faults of reading and of ordering together.
func (r Result) Order(rules ordering.Rules) (*ordering.Order, ordering.Faults) {
	order, faults := ordering.NewOrder(r.Input, rules)
	if faults.Err() == nil {
		faults = append(faults, ordering.RequireApps(r.Input, order)...)
	}
	return order, r.With(faults)
}

// With adds later faults to those of reading, except those that only repeat that some apps were not read.
func (r Result) With(later ordering.Faults) ordering.Faults {
	failed := r.Faults.Err() != nil
	overlays := slices.ContainsFunc(r.Faults, func(f ordering.Fault) bool { return f.Name == FaultSeveralOverlays })
	return slices.Concat(r.Faults, slices.DeleteFunc(slices.Clone(later), func(f ordering.Fault) bool {
		return failed && f.Name == ordering.FaultNoApplications || overlays && f.Name == ordering.FaultUnknownDependency
	}))
}

// Stray is an annotation that is not on an Application's metadata.
type Stray struct {
	Place      ordering.Place
	Annotation string
	// On describes where it is instead.
	On string
}

// RemoteBase is a base, a component or a file that Kustomize fetches whenever it renders an app.
type RemoteBase struct {
	App, URL string
	Place    ordering.Place
}

// reader holds what one call of Read has learnt.
type reader struct {
	ctx       context.Context
	options   Options
	checkouts *checkouts
	// clusters are the cluster Secrets found so far.
	clusters []cluster
	memo     memo
}

// Read reads files, folders and "-", and follows the sources of the apps in them.
func Read(ctx context.Context, paths []string, options Options) Result {
	defer silenceKustomize()()
	options.Namespace, options.Command = cmp.Or(options.Namespace, v1alpha1.DefaultArgoCDNamespace), cmp.Or(options.Command, "syncdag graph")
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	r := &reader{ctx: ctx, options: options}
	given := r.newContent(options.Namespace)
	r.checkouts, given.faults = findCheckouts(ctx, paths, options.Repos)
	for _, pattern := range options.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			given.fault(ordering.FaultBadConfig, ordering.Place{}, fmt.Sprintf("--exclude %q is not a valid glob", pattern), "Use *, ** and ?, as in 'charts/**'.")
		}
	}
	if options.Clusters != "" {
		secrets := r.newContent(options.Namespace)
		from := origin{name: options.Clusters, path: options.Clusters}
		secrets.guard(from.at(0), func() { secrets.readFile(from) })
		r.clusters, given.faults = append([]cluster{}, secrets.clusters...), append(given.faults, secrets.faults...)
	}
	found := r.scan(paths, given)
	result := r.assemble(found, given)
	if err := ctx.Err(); err != nil {
		return Result{Faults: ordering.Faults{{Name: FaultUnreadable, Cause: "reading was interrupted", Remedy: "Run the command again."}}}
	}
	return result
}
