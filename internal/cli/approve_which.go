package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/review"
)

// which finds out what an `approve` that names nothing is for. doubt says why that is not plain.
func (a *approver) which(ctx context.Context, doubt string, offers []v1alpha1.Offer) (v1alpha1.Offer, error) {
	if !a.mayAsk {
		lines := []string{a.short(doubt) + ", so name the one that you mean:"}
		for _, offer := range offers {
			lines = append(lines, fmt.Sprintf("  %s  # %s", a.commandFor(offer), review.Describe(offer)))
		}
		return v1alpha1.Offer{}, badInput("%s", strings.Join(lines, "\n"))
	}
	a.sayf("%s. On offer, the oldest first:", a.short(doubt))
	for _, offer := range offers {
		a.sayf("  %s", a.short(review.Describe(offer)))
	}
	verb := "Approve"
	if a.reject {
		verb = "Reject"
	}
	answer := a.prompt(ctx, fmt.Sprintf("%s which? [%s]", verb, strings.Join(namesOf(offers), "/")))
	chosen := slices.Index(namesOf(offers), answer)
	if answer == "" || chosen < 0 {
		return v1alpha1.Offer{}, errors.New("nothing was changed, as the answer was none of those")
	}
	return offers[chosen], nil
}

// namesOf gives each its release's number or, in a generated workflow, its revisions.
func namesOf(offers []v1alpha1.Offer) (names []string) {
	for _, offer := range offers {
		if offer.Release == 0 {
			names = append(names, argoapi.Short(offer.Revisions))
		} else {
			names = append(names, strconv.FormatInt(offer.Release, 10))
		}
	}
	return names
}

// endDryRun names the command that answers for just what was shown.
func (a *approver) endDryRun(offer v1alpha1.Offer) {
	a.sayf("Nothing was changed. To answer for exactly this: %s", a.commandFor(offer))
}

// commandFor is this command for one offer, with the flags that it was given.
func (a *approver) commandFor(offer v1alpha1.Offer) string {
	graphName := ""
	if a.appGraph != nil {
		graphName = a.appGraph.Name
	}
	leftOut := []string{"dry-run", "release", "revision", "token", "password"}
	if v1alpha1.IsRing(a.app) {
		leftOut = append(leftOut, "graph") // a ring's command has it already
	}
	words := []string{a.short(status.ApproveCommand(graphName, a.app, offer))}
	a.flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(leftOut, flag.Name) {
			words = append(words, asTyped(flag)...)
		}
	})
	return strings.Join(words, " ")
}

func asTyped(flag *pflag.Flag) (words []string) {
	values := []string{flag.Value.String()}
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		values = list.GetSlice()
	}
	for _, value := range values {
		if flag.NoOptDefVal != "" && value == flag.NoOptDefVal {
			words = append(words, "--"+flag.Name)
		} else {
			words = append(words, "--"+flag.Name+"="+shellQuoted(value))
		}
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)

func shellQuoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
