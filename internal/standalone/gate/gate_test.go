package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/syncdag/syncdag/templates"
)

func call(t *testing.T, template string, arguments ...string) Call {
	flags := pflag.NewFlagSet(template, pflag.ContinueOnError)
	call := New(template, flags)
	if err := flags.Parse(arguments); err != nil {
		t.Fatal(err)
	}
	return call
}

func TestEveryParameterReachesThePod(t *testing.T) {
	for name := range Summaries {
		arguments := strings.Join(templates.Library("", "").GetTemplateByName(name).Container.Args, " ")
		for parameter := range call(t, name).parameters {
			if !strings.Contains(arguments, "--"+parameter+"={{inputs.parameters."+parameter+"}}") {
				t.Errorf("%s: %s does not reach the gate", name, parameter)
			}
		}
	}
}

func TestEachClusterOfARingHasItsOwnQuery(t *testing.T) {
	queries, err := call(t, templates.Prometheus, `--query=up{c="$cluster", v="$short_revision", r="$release"}`,
		"--release-cluster=eu 1\nus", "--release-number=7", "--release-revision="+strings.Repeat("a", 40)).queries()
	want := `map[cluster eu 1:up{c="eu 1", v="aaaaaaa", r="7"} cluster us:up{c="us", v="aaaaaaa", r="7"}]`
	if got := fmt.Sprint(queries); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestResourceDoesNotTakeItsOwnClusterForTheApps(t *testing.T) {
	err := call(t, templates.Resource, "--api-version=v1", "--kind=Namespace", "--name=a", "--release-cluster=prod").Run(t.Context(), Environment{})
	if !strings.Contains(fmt.Sprint(err), "the release goes to prod, but this gate sees only") {
		t.Error(err)
	}
}
