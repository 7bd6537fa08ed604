package runs

import (
	"context"
	"fmt"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// AnnotationStamp is the engine's own.
const AnnotationStamp = "workflows.argoproj.io/last-seen-version"

// Stamp returns the newest stamp that the engine has given a Workflow, or "" if it gives none.
//
// Argo Workflows 3.7.8 to 3.7.15 and 4.0.0 to 4.0.6 stamp each write with the resourceVersion that it replaces, and
// skip a Workflow whose stamp is not that of their last confirmed write. So if a write lands and its reply is lost,
// they skip the Workflow until they restart, or until it shows the earlier stamp again.
func Stamp(wf *wfv1.Workflow) string {
	shown, setAside := wf.Annotations[AnnotationStamp], wf.Annotations[v1alpha1.AnnotationStampSetAside]
	if versionNumber(setAside) > versionNumber(shown) {
		return setAside
	}
	return shown
}

func versionNumber(resourceVersion string) uint64 {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64) // one that is missing counts as the oldest
	return number
}

// EarlierStamp returns the stamp that the engine's last write replaced, or "" if the API server no longer knows it.
func EarlierStamp(ctx context.Context, c client.Client, wf *wfv1.Workflow) (string, error) {
	then := &metav1.PartialObjectMetadataList{}
	then.SetGroupVersionKind(argoapi.GroupVersion.WithKind("WorkflowList"))
	err := c.List(ctx, then, client.InNamespace(wf.Namespace), client.MatchingFields{"metadata.name": wf.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: Stamp(wf), ResourceVersionMatch: metav1.ResourceVersionMatchExact}})
	fromAnotherCluster := apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
	switch {
	case apierrors.IsResourceExpired(err), fromAnotherCluster, err == nil && len(then.Items) == 0:
		return "", nil
	case err != nil:
		return "", err
	}
	return then.Items[0].Annotations[AnnotationStamp], nil
}

// Rewound reports a Workflow that has had RewindStamp, and not yet RestoreStamp.
func Rewound(wf *wfv1.Workflow) bool { return wf.Annotations[v1alpha1.AnnotationStampSetAside] != "" }

// RewindStamp has a Workflow show an earlier stamp. The newest stays in the Workflow, so that a crash cannot lose it.
func RewindStamp(ctx context.Context, c client.Client, wf *wfv1.Workflow, earlier string) error {
	return writeStamps(ctx, c, wf, earlier, strconv.Quote(Stamp(wf)))
}

// RestoreStamp has a Workflow show its newest stamp.
func RestoreStamp(ctx context.Context, c client.Client, wf *wfv1.Workflow) error {
	return writeStamps(ctx, c, wf, Stamp(wf), "null")
}

// writeStamps does nothing to a Workflow that has changed since it was read.
func writeStamps(ctx context.Context, c client.Client, wf *wfv1.Workflow, shown, setAsideJSON string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q,%q:%s}}}`,
		wf.ResourceVersion, AnnotationStamp, shown, v1alpha1.AnnotationStampSetAside, setAsideJSON)
	if err := c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), client.RawPatch(types.MergePatchType, patch)); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}
