package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestHelpPutsEachFlagOnceUnderItsJob(t *testing.T) {
	for _, test := range []struct {
		command, flag string
		job           job
	}{
		{"run", "--with-dependents", jobPart},
		{"run", "--reason", jobHotfix},
		{"run", "--detach", jobFollow},
		{"run", "--steps", jobSteps},
		{"generate", "--max-failures", jobPolicy},
		{"generate", "--kind", "Flags"},
		{"graph", "--selector", jobChoose},
		{"lint", "--repo", jobRead},
		{"teardown", "--order-by", jobOrder},
	} {
		_, help, _ := syncdag(t, "", "syncdag", test.command, "--help")
		_, below, _ := strings.Cut(help, "\n"+string(test.job)+":\n")
		section, _, _ := strings.Cut(below, "\n\n")
		if !strings.Contains(section, test.flag+" ") {
			t.Errorf("%s is not under %q in:\n%s", test.flag, test.job, help)
		}
	}
}

func TestEveryFlagOfRunHasAJob(t *testing.T) {
	job("").of((&cli{}).run().Flags()).VisitAll(func(flag *pflag.Flag) { t.Errorf("--%s has none", flag.Name) })
}
