package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/git"
)

// committedHolds says what to remove from git. In a checkout that has the line, it says where.
func committedHolds(ctx context.Context, in ordering.Input, matches func(owner string) bool) (advice []string) {
	for _, committed := range hold.FindCommitted(in, matches) {
		advice = append(advice, committed.String())
		if places, err := git.Run(ctx, ".", nil, "grep", "--line-number", "--full-name", "--word-regexp", "--fixed-strings", "-e", committed.Line(), "--", ":/"); err == nil {
			advice = append(advice, places)
		}
	}
	return advice
}

// whereInGit is a sentence that names the repository and the folder of an AppGraph, and in a checkout its file.
func whereInGit(ctx context.Context, appGraph *v1alpha1.AppGraph, inGit *hold.InGit) string {
	sentence := fmt.Sprintf("%s applies AppGraph %s from %s", inGit.By.ID(), appGraph.Name, hold.Origin(inGit.By))
	files, err := git.Run(ctx, ".", nil, "grep", "--files-with-matches", "--full-name", "--all-match", "--extended-regexp",
		"-e", `kind"?: *["']?AppGraph`, "-e", `name"?: *["']?`+regexp.QuoteMeta(appGraph.Name)+`([^-.a-z0-9]|$)`, "--", ":/")
	if err != nil {
		return sentence + "."
	}
	return sentence + ", in " + strings.ReplaceAll(files, "\n", " or ") + "."
}
