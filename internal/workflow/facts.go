package workflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/templates"
)

// Facts tell a gate which release it judges. Argo Workflows drops those that its template does not declare.
type Facts struct {
	// Release is 0 where there is no number, as in a generated workflow.
	Release             int64
	Revisions, Clusters []string
}

// Hash changes with any of them.
func (f Facts) Hash() string {
	return argoapi.Hash(f.number(), RevisionsText(f.Revisions), f.clusters())
}

func (f Facts) number() string {
	if f.Release == 0 {
		return ""
	}
	return strconv.FormatInt(f.Release, 10)
}

// clusters has one on each line, as a name may hold spaces.
func (f Facts) clusters() string {
	var lines []string
	for _, cluster := range f.Clusters {
		lines = append(lines, withoutBraces(argoapi.OneLine(cluster)))
	}
	return strings.Join(lines, "\n")
}

// TakesFacts reports whether one of the gates is run by the engine, and so may declare Facts.
func TakesFacts(gates ...v1alpha1.TemplateCall) bool {
	return slices.ContainsFunc(gates, func(gate v1alpha1.TemplateCall) bool { return !BuiltIn(gate) })
}

// RevisionsKey is the key of the plan's ConfigMap from which the engine takes an app's revisions, for its gates.
func RevisionsKey(app string) string { return "revisions-" + argoapi.Hash(app) }

// factArguments leaves out what the gate's own parameters set.
func (d *dag) factArguments(node *ordering.Node, gate v1alpha1.TemplateCall) arguments {
	if !TakesFacts(gate) {
		return nil
	}
	facts := d.parts[node.ID].Facts
	revision := wfv1.Parameter{Name: templates.ReleaseRevision, Value: wfv1.AnyStringPtr(RevisionsText(facts.Revisions))}
	if d.parts == nil {
		facts.Clusters = []string{cmp.Or(node.ClusterName, node.App.Spec.Destination.Cluster())}
		revision.Value, revision.ValueFrom = nil, d.plannedRevisions(node.ID)
	}
	all := arguments{
		{Name: templates.ReleaseNumber, Value: wfv1.AnyStringPtr(facts.number())},
		revision,
		{Name: templates.ReleaseCluster, Value: wfv1.AnyStringPtr(facts.clusters())},
	}
	return slices.DeleteFunc(all, func(fact wfv1.Parameter) bool {
		_, isGiven := gate.Parameters[fact.Name]
		return isGiven
	})
}

// plannedRevisions are empty for an app that does not exist yet.
func (d *dag) plannedRevisions(app string) *wfv1.ValueFrom {
	key := &corev1.ConfigMapKeySelector{Key: RevisionsKey(app)}
	key.Name = d.plan
	return &wfv1.ValueFrom{ConfigMapKeyRef: key, Default: wfv1.AnyStringPtr("")}
}
