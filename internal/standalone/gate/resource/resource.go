// Package resource is the gate that waits until an object exists, or has a condition.
package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// interval is the time between two reads. A watch would need a second right, and a kind that exists.
const interval = 2 * time.Second

// Gate says what to wait for.
type Gate struct {
	APIVersion, Kind, Namespace, Name string
	// Condition is Type or Type=Status. Without one the object need only exist.
	Condition string
	Timeout   time.Duration
}

func (g Gate) String() string { return g.Kind + " " + strings.TrimPrefix(g.Namespace+"/"+g.Name, "/") }

// Run returns once the object is as it should be, and reports each change on the way.
func (g Gate) Run(ctx context.Context, cluster client.Client, report func(string)) error {
	reported := ""
	for deadline := time.Now().Add(g.Timeout); ; {
		why, err := g.unmet(ctx, cluster)
		switch {
		case err != nil:
			return err
		case why == "" && g.Condition == "":
			report(g.String() + " exists")
			return nil
		case why == "":
			report(g.String() + " has the condition " + g.Condition)
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("timed out after %s: %s %s", g.Timeout, g, why)
		case why != reported:
			report(g.String() + " " + why)
			reported = why
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(interval, time.Until(deadline))):
		}
	}
}

// unmet returns a clause about the object, or "" once it is as it should be. An error is what no wait would mend.
func (g Gate) unmet(ctx context.Context, cluster client.Client) (string, error) {
	kind := schema.FromAPIVersionAndKind(g.APIVersion, g.Kind)
	mapping, err := cluster.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return g.unread(err), nil
	}
	if err := g.checkScope(mapping); err != nil {
		return "", err
	}
	// Where the metadata tell enough, a Secret's values never leave the API server.
	whole := &unstructured.Unstructured{}
	var object client.Object = whole
	if g.Condition == "" {
		object = &metav1.PartialObjectMetadata{}
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	switch err := cluster.Get(ctx, client.ObjectKey{Namespace: g.Namespace, Name: g.Name}, object); {
	case apierrors.IsForbidden(err):
		return "", fmt.Errorf("%w; give that account a role with `get` of %s, for the name %s", err, mapping.Resource.GroupResource(), g.Name)
	case err != nil:
		return g.unread(err), nil
	case object.GetDeletionTimestamp() != nil:
		return "is being deleted", nil
	case g.Condition == "":
		return "", nil
	}
	return unmetCondition(whole, g.Condition), nil
}

func (g Gate) unread(err error) string {
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Sprintf("does not exist, as the cluster has no kind %s in %s", g.Kind, g.APIVersion)
	case apierrors.IsNotFound(err):
		return "does not exist"
	}
	return "cannot be read: " + err.Error()
}

// checkScope refuses a namespace that the client would ignore, as that is what keeps a tenant to its own objects.
func (g Gate) checkScope(mapping *meta.RESTMapping) error {
	switch isNamespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace; {
	case isNamespaced && g.Namespace == "":
		return errors.New("a " + g.Kind + " is in a namespace; add the parameter namespace")
	case !isNamespaced && g.Namespace != "":
		return errors.New("a " + g.Kind + " is in no namespace; remove the parameter namespace")
	}
	return nil
}

// unmetCondition ignores case, as `kubectl wait` does.
func unmetCondition(object *unstructured.Unstructured, wanted string) string {
	wantedType, wantedStatus, _ := strings.Cut(wanted, "=")
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions") // any other shape has none
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		field := func(name string) string { return text(condition, name) }
		if !strings.EqualFold(field("type"), wantedType) {
			continue
		}
		if observed := cmp.Or(field("observedGeneration"), text(object.Object, "status", "observedGeneration")); isBehind(observed, object) {
			return fmt.Sprintf("has generation %d, and its condition %s is of generation %s", object.GetGeneration(), wantedType, observed)
		}
		if strings.EqualFold(field("status"), cmp.Or(wantedStatus, string(metav1.ConditionTrue))) {
			return ""
		}
		return strings.TrimSuffix(fmt.Sprintf("has %s=%s: %s", wantedType, field("status"), cmp.Or(field("message"), field("reason"))), ": ")
	}
	return "has no condition " + wantedType
}

// text returns a field of any type, as operators differ: a Rollout's observedGeneration is a string.
func text(fields map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...) // nil where there is none
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func isBehind(observedGeneration string, object metav1.Object) bool {
	observed, err := strconv.ParseInt(observedGeneration, 10, 64)
	return err == nil && observed < object.GetGeneration()
}
