package argoapi

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
)

// Each of these patches fails if the app has changed since it was read.

func (a *Application) annotate(name, value string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, a.ResourceVersion, name, value))
}

// RefreshPatch asks Argo CD to compare the app with its sources as they are now.
func (a *Application) RefreshPatch(hard bool) client.Patch {
	if hard {
		return a.annotate(v1alpha1.AnnotationRefresh, "hard")
	}
	return a.annotate(v1alpha1.AnnotationRefresh, "normal")
}

// HydratePatch asks Argo CD to hydrate the app.
func (a *Application) HydratePatch() client.Patch {
	// Argo CD 3.5 can answer "normal" by doing nothing, which looks the same as not having begun. Earlier ones know no "hard".
	if a.Status.SourceHydrator.LastComparedDryRevision != "" {
		return a.annotate(v1alpha1.AnnotationHydrate, "hard")
	}
	return a.annotate(v1alpha1.AnnotationHydrate, "normal")
}

// TouchPatch changes nothing that counts. Argo CD writes the results of its own patches over
// its cache, which can erase a request made just then. It sees that again only with the next change.
func (a *Application) TouchPatch(now time.Time) client.Patch {
	return a.annotate(v1alpha1.AnnotationTouched, now.UTC().Format(time.RFC3339Nano))
}

// StartPatch is no merge patch, as that would drop each null in a source. It
// clears the old state, or Argo CD would merge its prune flag and filter into ours.
func (a *Application) StartPatch(operation *Operation) client.Patch {
	patch := jsonpatch.LockedTo(a.ResourceVersion)
	patch.Add("add", "/operation", operation)
	if a.Status.OperationState != nil {
		// Unlike removing it, this also applies to a newer app that lacks it, so that the lock is what fails.
		patch.Add("add", "/status/operationState", (*OperationState)(nil))
	}
	return patch
}

// ForgetOperationPatch removes the record of the last one.
func (a *Application) ForgetOperationPatch() client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"operationState":null}}`, a.ResourceVersion))
}

// TerminatePatch is a merge patch, so that it is the lock that fails on an app whose state has been cleared.
func (a *Application) TerminatePatch() client.Patch {
	return client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"operationState":{"phase":%q}}}`, a.ResourceVersion, PhaseTerminating))
}

// AwaitsArgoCD reports a request or a spec that Argo CD has yet to answer.
func (a *Application) AwaitsArgoCD() bool {
	last := a.NewestOperation()
	return !a.SkipsReconcile() && (a.RefreshPending() || !a.StatusIsCurrent() || last.Pending() || last.Terminating())
}
