package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// source holds the flags that say which apps to read and how to order them.
type source struct {
	*cli
	live, allNamespaces, wavesPerCluster bool
	config, selector                     string
	exclude, orderBy                     []string
	external                             *choice
	// labels is the selector, once it has been parsed.
	labels *metav1.LabelSelector
	// flags are all those of the command.
	flags *pflag.FlagSet
	// reading holds the flags that only files need.
	reading manifest.Options
	repos   []string
	follow  bool
	// takesGraph lets a lone argument that is no path name an AppGraph in the cluster.
	takesGraph bool
}

// lookingFlags are sourceFlags for a command that changes nothing, and so takes all that it finds.
func (c *cli) lookingFlags(command *cobra.Command) *source {
	s := c.commonSourceFlags(command)
	s.reading.Selection = manifest.Reached
	return s
}

func (c *cli) sourceFlags(command *cobra.Command) *source {
	s := c.commonSourceFlags(command)
	command.Flags().BoolVar(&s.follow, "follow", false, "also take the apps that the named ones manage")
	jobChoose.takes(command, "follow")
	return s
}

func (c *cli) commonSourceFlags(command *cobra.Command) *source {
	s, flags := &source{cli: c, flags: command.Flags(), takesGraph: strings.Contains(command.Use, "GRAPH")}, command.Flags()
	flags.BoolVar(&s.live, "live", false, "read the apps from the cluster")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "with --live, read apps from every namespace")
	flags.StringVar(&s.config, "config", "", "a file with an AppGraph; flags override it")
	flags.StringVarP(&s.selector, "selector", "l", "", "take only apps with these labels")
	flags.StringArrayVar(&s.exclude, "exclude", nil, "skip files and folders that match this glob")
	flags.StringSliceVar(&s.orderBy, "order-by", nil, "conventions to use, of depends-on, sync-wave and name-prefix (default depends-on,sync-wave)")
	flags.BoolVar(&s.wavesPerCluster, "waves-per-cluster", false, "wait only for lower waves on the same destination cluster")
	flags.StringArrayVar(&s.repos, "repo", nil, "URL=FOLDER: a checkout of a repository that is no git remote of this one")
	flags.StringArrayVarP(&s.reading.ValueFiles, "values", "f", nil, "a values file for the named chart")
	flags.StringArrayVar(&s.reading.Set, "set", nil, "a value for the named chart, as for helm")
	flags.StringVar(&s.reading.Parent, "parent", "", "the app that manages what is on stdin")
	flags.StringVar(&s.reading.Clusters, "clusters", "", "a file of Argo CD's cluster Secrets, for cluster generators")
	s.reading.Command = "syncdag " + command.Name()
	s.external = choiceFlag(command, "external", "", "what a dependency that is not in the input does", "error", "error", "wait")
	jobChoose.takes(command, "live", "all-namespaces", "config", "selector")
	jobRead.takes(command, "exclude", "repo", "values", "set", "parent", "clusters")
	jobOrder.takes(command, "order-by", "waves-per-cluster", "external")
	return s
}

// loaded is what a command's arguments lead to.
type loaded struct {
	manifest.Result
	rules ordering.Rules
	// name is that of the AppGraph, from the cluster or --config, if there is one.
	name string
	// appGraph is set where the AppGraph is the cluster's.
	appGraph *v1alpha1.AppGraph
	live     bool
}

func couldNameGraph(args []string) bool {
	return len(args) == 1 && validation.IsDNS1123Subdomain(args[0]) == nil && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(args[0]))
}

func (s *source) namesGraph(args []string) bool {
	if !couldNameGraph(args) {
		return false
	}
	_, err := os.Stat(args[0])
	return s.live || s.takesGraph && err != nil
}

// refuseAmbiguity is for an argument that is a path. A command that can work with no cluster still does.
func (s *source) refuseAmbiguity(ctx context.Context, args []string) error {
	if s.live || !s.takesGraph || !couldNameGraph(args) {
		return nil
	}
	if slices.ContainsFunc(s.readableAppGraphs(ctx, s.namespace()), func(appGraph *v1alpha1.AppGraph) bool { return appGraph.Name == args[0] }) {
		return badInput("%s is both an AppGraph and a path here; write `--live %[1]s` for the AppGraph, or ./%[1]s for the path", args[0])
	}
	return nil
}

// readableAppGraphs returns none where there is no cluster, no CRD or no right to list them.
func (s *source) readableAppGraphs(ctx context.Context, namespace string) (readable []*v1alpha1.AppGraph) {
	graphs, _ := s.appGraphs(ctx, namespace)
	for i := range graphs {
		readable = append(readable, &graphs[i])
	}
	return readable
}

// load reads the input, and orders files by the AppGraph that they hold. Faults are in the result, not the error.
func (s *source) load(ctx context.Context, args []string) (*loaded, error) {
	in, err := s.read(ctx, args)
	if err != nil {
		return nil, err
	}
	if taken := s.takeAppGraph(in); taken != "" {
		s.sayf("%s", taken)
	}
	return in, nil
}

// read is load, but takes rules only from the flags and from an AppGraph that the user names.
func (s *source) read(ctx context.Context, args []string) (*loaded, error) {
	in := &loaded{live: s.live}
	switch {
	case s.namesGraph(args):
		appGraph, err := s.appGraph(ctx, args[0])
		if err != nil {
			return nil, err
		}
		in.appGraph, in.name, in.rules, in.live = appGraph, appGraph.Name, ordering.StoredRules(appGraph), true
	case s.live && len(args) > 0:
		return nil, badInput("--live reads the cluster, so it takes no paths, only the name of an AppGraph")
	case !s.live && len(args) == 0:
		return nil, badInput("name files or folders, - for stdin, or pass --live")
	default:
		if err := s.refuseAmbiguity(ctx, args); err != nil {
			return nil, err
		}
	}
	if err := s.applyFlags(in); err != nil {
		return nil, err
	}
	if !in.live {
		options, err := s.readOptions(in.rules)
		if err == nil {
			in.Result = manifest.Read(ctx, args, options)
			in.AppGraphs = append(in.AppGraphs, s.configured(in)...)
		}
		return in, err
	}
	cluster, err := s.connect()
	if err != nil {
		return nil, err
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(append([]string{cmp.Or(in.rules.Namespace, s.namespace())}, in.rules.Spec.Namespaces...))))
	if s.allNamespaces {
		namespaces = []string{""}
	}
	in.Input, err = kube.ReadInput(ctx, cluster, namespaces)
	in.AppGraphs = append(s.readableAppGraphs(ctx, s.namespace()), s.configured(in)...)
	return in, err
}

// configured returns the AppGraph of --config, if there is one.
func (s *source) configured(in *loaded) []*v1alpha1.AppGraph {
	if s.config == "" {
		return nil
	}
	return []*v1alpha1.AppGraph{{ObjectMeta: metav1.ObjectMeta{Name: in.name, Namespace: cmp.Or(in.rules.Namespace, s.namespace())}, Spec: in.rules.Spec}}
}

func (s *source) readOptions(rules ordering.Rules) (manifest.Options, error) {
	options := s.reading
	options.Namespace, options.Exclude, options.Stdin, options.Repos = cmp.Or(rules.Namespace, s.namespace()), s.exclude, s.stdin, map[string]string{}
	if s.follow {
		options.Selection = manifest.Followed
	}
	for _, repo := range s.repos {
		url, folder, found := strings.Cut(repo, "=")
		if !found || url == "" || folder == "" {
			return options, badInput("--repo %s: write URL=FOLDER", repo)
		}
		options.Repos[url] = folder
	}
	return options, nil
}

func (s *source) applyFlags(in *loaded) error {
	if s.config != "" {
		config, faults := manifest.ReadConfig(s.config)
		if faults != nil {
			return faults
		}
		in.name, in.rules = config.Name, config.Rules()
	}
	if s.selector != "" {
		var err error
		if s.labels, err = parseSelector(s.selector); err != nil {
			return badInput("--selector: %w", err)
		}
	}
	in.rules = s.withFlags(in.rules)
	return nil
}

// withFlags lays the flags over some rules.
func (s *source) withFlags(rules ordering.Rules) ordering.Rules {
	spec := &rules.Spec
	spec.Selector = cmp.Or(s.labels, spec.Selector)
	if s.orderBy != nil {
		spec.OrderBy = nil
		for _, name := range s.orderBy {
			spec.OrderBy = append(spec.OrderBy, v1alpha1.Convention(strings.TrimSpace(name)))
		}
	}
	spec.WavesPerCluster = spec.WavesPerCluster || s.wavesPerCluster
	rules.WaitForUnknown = s.external.value == "wait"
	return rules
}

// parseSelector takes kubectl's syntax, whose != has another name in a LabelSelector.
func parseSelector(text string) (*metav1.LabelSelector, error) {
	terms := strings.Split(text, ",")
	for i, term := range terms {
		if key, value, differs := strings.Cut(term, "!="); differs {
			terms[i] = key + " notin (" + value + ")"
		}
	}
	return metav1.ParseToLabelSelector(strings.Join(terms, ","))
}

// order loads and orders the input. It prints the warnings, and fails with all the faults at once.
func (s *source) order(ctx context.Context, args []string) (*loaded, *ordering.Order, error) {
	in, err := s.load(ctx, args)
	if err != nil {
		return nil, nil, err
	}
	order, faults := in.Order(in.rules)
	s.warn(faults)
	return in, order, faults.Err()
}
