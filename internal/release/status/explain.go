package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
)

// Explanation is why an app stands where it does.
type Explanation struct {
	Graph string `json:"graph"`
	// Chain leads from the app to the root cause.
	Chain    []v1alpha1.AppStatus `json:"chain"`
	Sentence string               `json:"sentence"`
	Remedy   string               `json:"remedy"`
}

// Explain follows what an app of the AppGraph waits for.
func Explain(appGraph *v1alpha1.AppGraph, id string) Explanation {
	why := Explanation{Graph: appGraph.Name}
	for {
		named := func(rec v1alpha1.AppStatus) bool { return rec.Name == id }
		found := slices.IndexFunc(appGraph.Status.Apps, named)
		if found < 0 {
			break
		}
		if slices.ContainsFunc(why.Chain, named) {
			why.Chain = upToBar(why.Chain)
			break
		}
		why.Chain, id = append(why.Chain, appGraph.Status.Apps[found]), appGraph.Status.Apps[found].WaitsFor
	}
	root := why.Chain[len(why.Chain)-1]
	why.Sentence, why.Remedy = root.Sentence(), remedy(appGraph, root)
	if len(why.Chain) > 1 {
		var links []string
		for _, rec := range why.Chain[1:] {
			links = append(links, "waits for "+rec.Name)
		}
		joint, cause := ", which ", strings.TrimPrefix(why.Sentence, root.Name+" ")
		if cause == why.Sentence {
			joint = ": "
		}
		why.Sentence = why.Chain[0].Name + " " + strings.Join(links, ", which ") + joint + cause
		if root.State != v1alpha1.StateRunning && root.State != v1alpha1.StateDue {
			why.Remedy += fmt.Sprintf(" To go past it: `syncdag run %s --app %s --ignore-dependencies --reason TEXT`.", appGraph.Name, why.Chain[0].Name)
		}
	}
	return why
}

// upToBar cuts a chain that runs in a circle at the app that a person can let go on.
func upToBar(circle []v1alpha1.AppStatus) []v1alpha1.AppStatus {
	if i := slices.IndexFunc(circle, func(rec v1alpha1.AppStatus) bool { return rec.Reason == guard.Barred.Name }); i >= 0 {
		return circle[:i+1]
	}
	return circle
}

func remedy(appGraph *v1alpha1.AppGraph, root v1alpha1.AppStatus) string {
	switch stalled := meta.FindStatusCondition(appGraph.Status.Conditions, v1alpha1.ConditionStalled); {
	case stalled != nil && stalled.Status == metav1.ConditionTrue && (stalled.Reason == ReasonInvalidSpec || stalled.Reason == reasonLoop || stalled.Reason == reasonSetAppsLeftOut || stalled.Reason == ReasonDeletionWaits):
		return "The AppGraph is stalled: " + stalled.Message
	case root.Reason == guard.Barred.Name:
		return "That command ships what the app that has left had kept out. To keep it out, put that app back, or revert the commit first."
	case root.Unreachable:
		return fmt.Sprintf("Cluster %s catches up by itself once Argo CD can reach it. To go on without it: `%s`.", root.ClusterTitle(), skipCommand(appGraph.Name, root.ClusterTitle()))
	case root.State == v1alpha1.StateRunning && root.Run == 0 && !root.AwaitsApproval():
		return "It is at work."
	case root.State == v1alpha1.StateFailed && root.Reason == reasonNeedsSyncByHand:
		return "Push a fix that changes it, or sync it by hand; syncdag syncs no automated app."
	case root.State == v1alpha1.StateFailed && root.Failure != nil && root.Failure.Workflow != "":
		namespace, name := argoapi.SplitID(root.Failure.Workflow)
		return fmt.Sprintf("`argo logs -n %s %s` has the gate's log. Push a fix, or try again with `syncdag retry --app %s`.", namespace, name, root.Name)
	case root.State == v1alpha1.StateFailed && root.Failure != nil && root.Failure.Revision != "":
		return fmt.Sprintf("It failed at %s, and was last released at %s. Push a fix, or try again with `syncdag retry --app %s`.",
			root.Failure.Revision, cmp.Or(argoapi.Short(root.Revisions), "no revision"), root.Name)
	case root.State == v1alpha1.StateFailed:
		return fmt.Sprintf("Push a fix, or try again with `syncdag retry --app %s`.", root.Name)
	case root.State == v1alpha1.StateSuspended:
		return fmt.Sprintf("When it may move again: `syncdag resume --app %s`.", root.Name)
	case root.State == v1alpha1.StateInvalid:
		return "Correct that; the release then goes on by itself."
	case root.AwaitsApproval():
		return approveAdvice(appGraph.Name, &root)
	case root.Reason == plan.RunSuspended.Name:
		return fmt.Sprintf("`syncdag resume %s` lets it go on.", model.RunName(appGraph.Name, root.Run))
	case root.State == v1alpha1.StateRunning:
		return fmt.Sprintf("It is at work; `syncdag stop %s` ends that.", appGraph.Name)
	case root.State == v1alpha1.StateDue && appGraph.Spec.Suspend:
		return fmt.Sprintf("The AppGraph is suspended; `syncdag resume %s` lets it go on.", appGraph.Name)
	case root.State == v1alpha1.StateDue && model.Paused(appGraph.Spec):
		return fmt.Sprintf("The AppGraph releases only when asked: `syncdag run %s`.", appGraph.Name)
	case root.State == v1alpha1.StateDue:
		return "It is about to start."
	case root.State == v1alpha1.StateWaiting:
		return "It goes on by itself once that changes."
	case root.State == v1alpha1.StateReleased && root.Message != "":
		return fmt.Sprintf("It has no change pending. Repair it, or sync it with `syncdag run %s --app %s`.", appGraph.Name, root.Name)
	case root.Pruning != "":
		return "The prune goes on by itself once that changes."
	}
	return "Nothing needs doing."
}
