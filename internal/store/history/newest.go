package history

import (
	"context"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Newest returns the Releases of the AppGraph's last few numbers, in any order, with one request.
func Newest(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph) ([]v1alpha1.Release, error) {
	before := strconv.FormatInt(max(appGraph.Status.LastRelease-recentReleases, 0), 10)
	recent, err := labels.NewRequirement(v1alpha1.LabelRelease, selection.GreaterThan, []string{before})
	if err != nil {
		return nil, err
	}
	selector := labels.SelectorFromSet(labels.Set{v1alpha1.LabelGraph: appGraph.Name}).Add(*recent)
	list := &v1alpha1.ReleaseList{}
	err = reader.List(ctx, list, client.InNamespace(appGraph.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return list.Items, err
}
