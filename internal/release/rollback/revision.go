package rollback

import (
	"regexp"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// BeginToRevision is for the request under way, which has named the target.
func BeginToRevision(a *model.App, target record.Target) {
	w := a.World
	undo := record.Undo{
		To: a.Record.Deployed, Target: target, Commit: a.CommitOf(a.Deployed(), target.Revisions),
		Cause: argoapi.OneLine(causeOf(w)), Request: w.Request.ID,
	}
	attempts.Abandon(a, "is being rolled back")
	a.Record.BeginUndoToRevision(undo)
}

// IsYetToCome reports typed revisions, one for each source, of which one names the followed branch or what a later release brings.
func IsYetToCome(a *model.App, typed []string) bool {
	for i, name := range typed {
		if namesAny(a, i, name, toCome(a, i, a.Record.Deployed+1)) {
			return true
		}
	}
	return false
}

// WhyPastGates returns "" for typed revisions that are known to bring nothing which a gate keeps from the app.
// Only Argo CD can tell what a tag, a branch or a range stands for, and it tells by syncing.
func WhyPastGates(a *model.App, typed []string) string {
	if !a.Place.BehindGate && !model.HasGates(a.Node) && a.Barriers == nil {
		return ""
	}
	from := a.Record.Deployed + 1
	if a.Record.Unverified {
		// A rollback or a sync by hand has moved Deployed to the newest release, which may be at a gate.
		from = 0
	}
	for i, name := range typed {
		switch waiting := toCome(a, i, from); {
		case namesAny(a, i, name, waiting):
			return "has yet to be released with " + argoapi.Short(typed) + ", and a rollback takes no release past its gates"
		case waiting != nil && !isExact(a, i, name):
			return "has yet to be released with " + argoapi.Short(waiting[len(waiting)-1:]) + ", which " + name +
				" could stand for, and a rollback takes no release past its gates; give the commit, as `git rev-parse " + name + "^{commit}` prints it, or a chart's exact version"
		}
	}
	return ""
}

// toCome returns what the releases from one on have for a source of the app, and the app has never had.
func toCome(a *model.App, source int, from int64) (revisions []string) {
	had := revisionsHad(a, source)
	for _, release := range a.World.Ledger.Live {
		if all := a.RevisionsAt(release); release >= from && source < len(all) && !slices.Contains(had, all[source]) {
			revisions = append(revisions, all[source])
		}
	}
	return revisions
}

func revisionsHad(a *model.App, source int) (had []string) {
	lists := [][]string{a.Record.Revisions, a.Record.Applied.Revisions}
	for _, replaced := range a.Past() {
		lists = append(lists, replaced.Revisions, replaced.First.Revisions)
	}
	if undo := a.Record.Undo; undo.UndoesRelease() && !undo.KeptOut {
		lists = append(lists, undo.Bad.Revisions)
	}
	for _, deployment := range a.Live.Status.History {
		lists = append(lists, deployment.Revisions, []string{deployment.Revision})
	}
	for _, list := range lists {
		if source < len(list) {
			had = append(had, list[source])
		}
	}
	return had
}

// namesAny takes the branch that a source follows for each of its revisions.
func namesAny(a *model.App, source int, name string, revisions []string) bool {
	isFollowed := source < len(a.Sources) && name == a.Sources[source].TargetRevision
	return revisions != nil && (isFollowed || argoapi.Names(name, revisions))
}

var (
	commitID     = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	chartVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
)

// isExact reports a name that can stand for nothing but itself.
func isExact(a *model.App, source int, name string) bool {
	if a.Sources[source].Chart != "" {
		return chartVersion.MatchString(name)
	}
	return commitID.MatchString(name) || slices.Contains(revisionsHad(a, source), name)
}
