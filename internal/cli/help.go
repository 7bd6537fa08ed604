package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A job is a heading in a command's help, over the flags that serve it.
type job string

const (
	jobPart     job = "Releasing some of the apps"
	jobHotfix   job = "Going past the order"
	jobRollback job = "Rolling one app back, as `syncdag rollback` does"
	jobTakeOver job = "Going on with an interrupted run"
	jobFollow   job = "Following the release"
	jobChoose   job = "Choosing apps"
	jobRead     job = "Reading files"
	jobOrder    job = "Ordering apps"
	jobPolicy   job = "How the workflow releases"
	jobSteps    job = "Where the workflow runs"
)

// jobs are in the order of the help. Flags that have none come first.
var jobs = []job{"", jobPart, jobHotfix, jobRollback, jobTakeOver, jobFollow, jobChoose, jobRead, jobOrder, jobPolicy, jobSteps}

const jobAnnotation = "job"

// takes puts flags under the job's heading.
func (j job) takes(command *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(command.Flags().SetAnnotation(name, jobAnnotation, []string{string(j)}))
	}
}

// of returns the job's own among some flags.
func (j job) of(flags *pflag.FlagSet) *pflag.FlagSet {
	own := pflag.NewFlagSet(string(j), pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if strings.Join(flag.Annotations[jobAnnotation], "") == string(j) {
			own.AddFlag(flag)
		}
	})
	return own
}

func flagUsagesByJob(flags *pflag.FlagSet) string {
	usages := ""
	for _, job := range jobs {
		own := job.of(flags)
		if job != "" && own.HasAvailableFlags() {
			usages += "\n" + string(job) + ":\n"
		}
		usages += own.FlagUsages()
	}
	return usages
}

// groupHelpByJob changes only the list of flags in cobra's help, for all the commands below the root.
func groupHelpByJob(root *cobra.Command) {
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "flagUsagesByJob .LocalFlags", 1))
}

func init() { cobra.AddTemplateFunc("flagUsagesByJob", flagUsagesByJob) }
