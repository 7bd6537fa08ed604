package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Result is what became of a release at an app or a ring.
type Result string

// The results. Bypassed was synced by hand. Unchanged had nothing to sync, so no gate ran.
// Undecided was overtaken by a later release, passed over, or has yet to get there.
const (
	Passed     Result = "Passed"
	Failed     Result = "Failed"
	RolledBack Result = "RolledBack"
	Bypassed   Result = "Bypassed"
	Unchanged  Result = "Unchanged"
	Undecided  Result = "Undecided"
)

var resultOf = map[v1alpha1.Outcome]Result{
	v1alpha1.OutcomeReleased: Passed, v1alpha1.OutcomeFailed: Failed, v1alpha1.OutcomeRolledBack: RolledBack,
	v1alpha1.OutcomeBypassed: Bypassed, v1alpha1.OutcomeSuperseded: Undecided,
}

// Verdict is how one release fared at an app or a ring on its way here. An app with no gates has one only where it went wrong.
type Verdict struct {
	Release int64 `json:"release"`
	// Revision has the app's, shortened, where they are known.
	Revision string `json:"revision,omitempty"`
	// App is the first of Alike+1 that are one add-on of one ring.
	App     string   `json:"app"`
	Alike   int      `json:"alike,omitempty"`
	Gates   []string `json:"gates,omitempty"`
	Result  Result   `json:"result"`
	Message string   `json:"message,omitempty"`
}

// IsBad reports a verdict that speaks against the release.
func (v Verdict) IsBad() bool { return v.Result == Failed || v.Result == RolledBack }

// judges are the apps and rings whose word on a release bears on the question.
type judges struct {
	// gates has those of each stage that has any. all has every app and ring on the way, and is nil where the order is not known.
	gates map[string][]string
	all   graph.Set
}

func (f Facts) judgesIn(earlier []stage) judges {
	if f.node() == nil {
		return judges{}
	}
	j := judges{gates: map[string][]string{}, all: graph.SetOf(f.App)}
	for _, s := range earlier {
		j.gates[s.name], j.all[s.name] = s.gates, true
		for _, node := range s.apps {
			j.all[node.ID] = true
		}
	}
	for _, record := range f.AppGraph.Status.Apps {
		if v1alpha1.RingPrefix+record.Ring == f.App {
			j.all[record.Name] = true
		}
	}
	return j
}

func (j judges) counts(v Verdict) bool {
	isOnTheWay := j.all == nil || j.all[v.App]
	return j.gates[v.App] != nil || isOnTheWay && v.IsBad()
}

func (f Facts) verdicts(earlier []stage) (verdicts []Verdict) {
	j := f.judgesIn(earlier)
	for _, verdict := range slices.Concat(f.verdictsInHistory(), f.standingFailures()) {
		if j.counts(verdict) {
			verdict.Gates = j.gates[verdict.App]
			verdicts = f.withVerdict(verdicts, verdict)
		}
	}
	for _, verdict := range f.verdictsOnOffer(earlier) {
		verdicts = f.withVerdict(verdicts, verdict)
	}
	for i := range verdicts {
		if !f.sees(verdicts[i].App) {
			verdicts[i].Message = ""
		}
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return cmp.Compare(a.Release, b.Release) })
	return verdicts
}

// withVerdict adds one, unless it says nothing new. A retry's follows the failure, and only takes the place of an undecided one.
func (f Facts) withVerdict(verdicts []Verdict, verdict Verdict) []Verdict {
	for i, known := range slices.Backward(verdicts) {
		switch {
		case known.Release != verdict.Release:
		case known.App != verdict.App:
			if known.Result == verdict.Result && verdict.IsBad() && f.areAlike(known.App, verdict.App) {
				verdicts[i].Alike++
				return verdicts
			}
		case known.Result == verdict.Result || verdict.Result == Undecided || verdict.Result == Unchanged:
			return verdicts
		case known.Result == Undecided:
			verdicts[i] = verdict
			return verdicts
		default:
			return append(verdicts, verdict)
		}
	}
	return append(verdicts, verdict)
}

func (f Facts) areAlike(app, other string) bool {
	a, b := f.recordOf(app), f.recordOf(other)
	return a.Ring != "" && a.Ring == b.Ring && a.AddOn == b.AddOn
}

func (f Facts) verdictsInHistory() (verdicts []Verdict) {
	for _, release := range f.Releases {
		for _, run := range release.Status.Runs {
			for _, app := range run.Apps {
				verdicts = append(verdicts, Verdict{
					Release: release.Spec.Number, Revision: argoapi.Short(app.Revisions), App: app.Name,
					Result: cmp.Or(resultOf[app.Outcome], Undecided), Message: cmp.Or(app.Message, app.Approved),
				})
			}
		}
	}
	return verdicts
}

// standingFailures are those that the history lacks, as it has a run only once all of that has ended.
func (f Facts) standingFailures() (verdicts []Verdict) {
	type appInRelease struct {
		app     string
		release int64
	}
	known := map[appInRelease]bool{}
	for _, verdict := range f.verdictsInHistory() {
		if verdict.Result == Failed {
			known[appInRelease{verdict.App, verdict.Release}] = true
		}
	}
	for _, record := range f.AppGraph.Status.Apps {
		failure := record.Failure
		if failure != nil && failure.Release <= f.Offer.Release && !known[appInRelease{record.Name, failure.Release}] {
			verdicts = append(verdicts, Verdict{Release: failure.Release, Revision: failure.Revision, App: record.Name, Result: Failed, Message: failure.Message})
		}
	}
	return verdicts
}

// verdictsOnOffer say how each gate stands to the release itself, whose run has not ended.
func (f Facts) verdictsOnOffer(earlier []stage) (verdicts []Verdict) {
	for _, s := range earlier {
		verdict := Verdict{Release: f.Offer.Release, App: s.name, Gates: s.gates, Result: Passed}
		if !f.hasPassed(s) {
			verdict.Result = Undecided
		} else if f.wasUnchanged(s) {
			verdict.Result = Unchanged
		}
		if s.gates != nil {
			verdicts = append(verdicts, verdict)
		}
	}
	if own := f.node(); own != nil {
		gates := slices.Concat(own.Policy.Before, own.Policy.After)
		if passed := gates[:max(slices.IndexFunc(gates, isApprove), 0)]; len(passed) > 0 {
			verdicts = append(verdicts, Verdict{Release: f.Offer.Release, App: f.App, Gates: gateNames(passed), Result: Passed})
		}
	}
	return verdicts
}

// wasUnchanged is for a stage that has passed the release. Its apps have moved on with no sync, or the release's runs have ended without it.
func (f Facts) wasUnchanged(s stage) bool {
	wasSynced := func(node *ordering.Node) bool { return f.recordOf(node.ID).LastSynced == "" }
	offered := f.offeredRelease()
	hasEnded := offered.Status.Runs != nil && offered.Status.Outcome != v1alpha1.OutcomeRunning
	return s.apps != nil && !slices.ContainsFunc(s.apps, wasSynced) || hasEnded && partsOf(s.name, offered) == nil
}

// unfinishedReleases names the earlier ones whose verdicts the history may lack.
func (f Facts) unfinishedReleases() (missing []string) {
	for _, release := range f.Releases {
		if release.Spec.Number < f.Offer.Release && release.Status.Outcome == v1alpha1.OutcomeRunning {
			missing = append(missing, fmt.Sprintf("some verdicts on release %d, whose run has not ended", release.Spec.Number))
		}
	}
	return missing
}
