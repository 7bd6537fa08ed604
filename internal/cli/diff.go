package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/impact"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

func (c *cli) diff() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff --base REF [PATH...]",
		Short:   "Show what a change to a repository will release",
		Example: "  syncdag diff --base origin/main\n  syncdag diff --base origin/main root.yaml --config appgraph.yaml -o markdown",
	}
	source, format := c.lookingFlags(command), outputFlag(command, "text", "json", "markdown")
	reference := command.Flags().String("base", "", "the branch that the change will be merged into, or a commit")
	_ = command.MarkFlagRequired("base") // it exists
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if source.live || slices.Contains(args, "-") {
			return badInput("diff compares two states of a git checkout, so it takes paths, and neither --live nor -")
		}
		if len(args) == 0 {
			args = []string{"."}
		}
		top, urls := manifest.Checkout(ctx, ".")
		if top == "" {
			return badInput("this folder is in no git checkout; run diff in the repository")
		}
		base, err := impact.FindBase(ctx, top, *reference)
		if err != nil {
			return badInput("--base %s: %w\n  Fetch that branch, with enough history to reach the commit that this one starts from.", *reference, err)
		}
		source.reading.Command = "syncdag diff --base " + *reference
		report, err := source.assess(ctx, args, base, top, urls)
		if ctx.Err() != nil {
			return errors.New("interrupted, so there is no answer")
		} else if err != nil {
			return err
		}
		if format.value == "markdown" {
			return c.print(report.Markdown())
		}
		return printAs(c, format, report, report.Text())
	}
	return command
}

func (s *source) assess(ctx context.Context, args []string, base impact.Base, top string, urls []string) (impact.Report, error) {
	in, err := s.load(ctx, args)
	if err != nil {
		return impact.Report{}, err
	}
	after, err := s.sideOfChange(in, top)
	if err != nil {
		return impact.Report{}, err
	}
	if s.warn(after.Faults); after.Faults.Err() != nil {
		return impact.Report{}, after.Faults.Err()
	}
	changed, err := base.ChangedFiles(ctx, top)
	if err != nil {
		return impact.Report{}, err
	}
	folder, err := os.MkdirTemp("", "syncdag-base-")
	if err != nil {
		return impact.Report{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	copied, err := copyBase(ctx, base, top, folder)
	if err != nil {
		return impact.Report{}, err
	}
	before, err := s.readCopy(ctx, args, copied, urls)
	if err != nil {
		return impact.Report{}, err
	}
	report, err := impact.Assess(ctx, base, changed, before, after)
	for _, name := range slices.Concat(args, s.namedFiles()) {
		if !copied.has(name) {
			report.Notes = append(report.Notes, name+" is not in the base, so what it holds is not compared with anything")
		}
	}
	if after.Several != nil {
		report.Notes = append(report.Notes, "the repository has several AppGraphs, so no gates are shown but those that are lost; name one with --config")
	}
	return report, err
}

// sideOfChange orders what was read in the checkout at top.
func (s *source) sideOfChange(in *loaded, top string) (impact.Reading, error) {
	side := impact.Reading{Result: in.Result, Rules: in.rules}
	side.Order, side.Faults = in.Order(in.rules)
	if slices.ContainsFunc(in.Faults, func(f ordering.Fault) bool { return f.Name == ordering.FaultSeveralAppGraphs }) {
		for _, declared := range in.DeclaredAppGraphs {
			side.Several = append(side.Several, s.narrowed(declared.RulesFor(in.Input)))
		}
	}
	for _, name := range s.namedFiles() {
		path, _ := filepath.Abs(name) // it has been read
		side.Given = append(side.Given, path)
	}
	var err error
	side.Top, err = filepath.EvalSymlinks(top)
	return side, err
}

// readCopy reads the same arguments in the base. It works from the copy's folder, so that names and globs mean the same.
func (s *source) readCopy(ctx context.Context, args []string, copied baseCopy, urls []string) (impact.Reading, error) {
	old, in := *s, &loaded{}
	if copied.has(s.config) {
		old.config = copied.pathOf(s.config)
	}
	if err := old.applyFlags(in); err != nil {
		return impact.Reading{}, err
	}
	options, err := old.readOptions(in.rules)
	if err != nil {
		return impact.Reading{}, err
	}
	for url, path := range options.Repos {
		options.Repos[url] = copied.pathOf(path)
	}
	for _, url := range urls {
		if options.Repos[url] == "" {
			options.Repos[url] = copied.folder
		}
	}
	if options.ValueFiles = copied.existing(options.ValueFiles); options.Clusters != "" {
		options.Clusters = copied.pathOf(options.Clusters)
	}
	paths, there := copied.existing(args), copied.pathOf(copied.here)
	if err := errors.Join(os.MkdirAll(there, 0o750), os.Chdir(there)); err != nil {
		return impact.Reading{}, err
	}
	in.Result = manifest.Read(ctx, paths, options)
	in.AppGraphs = append(in.AppGraphs, old.configured(in)...)
	old.reading = options
	old.takeAppGraph(in)
	side, err := old.sideOfChange(in, copied.folder)
	return side, errors.Join(err, os.Chdir(copied.here))
}

// namedFiles are those that flags name.
func (s *source) namedFiles() []string {
	files := append([]string{s.config, s.reading.Clusters}, s.reading.ValueFiles...)
	return slices.DeleteFunc(files, func(name string) bool { return name == "" })
}
