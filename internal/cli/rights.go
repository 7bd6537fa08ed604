package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// A run whose steps lack a right is refused before it is submitted, as its Workflow would be left waiting.

// right is a verb on a resource in a namespace. Where it has names, having it for each of those will do.
type right struct {
	verb, group, resource, namespace string
	names                            []string
}

func (r right) String() string { return r.verb + " " + r.resource + " in " + r.namespace }

// rightsInWorkflowNamespace are what local steps need for their Workflow and its plan, beyond creating the Workflow.
func rightsInWorkflowNamespace(namespace string) (rights []right) {
	for _, verb := range []string{"list", "watch", "patch"} {
		rights = append(rights, right{verb: verb, group: argoapi.GroupVersion.Group, resource: "workflows", namespace: namespace})
	}
	for _, verb := range []string{"create", "get", "update"} {
		rights = append(rights, right{verb: verb, resource: "configmaps", namespace: namespace})
	}
	return rights
}

// rightsForApps are what local steps need to sync some apps.
func (c *cli) rightsForApps(ctx context.Context, ids []string) (rights []right) {
	namesIn := map[string][]string{}
	for _, id := range ids {
		namespace, name := argoapi.SplitID(id)
		namesIn[namespace] = append(namesIn[namespace], name)
	}
	group := argoapi.GroupVersion.Group
	for namespace, names := range namesIn {
		rights = append(rights,
			right{"list", group, "applications", namespace, nil},
			right{"watch", group, "applications", namespace, nil},
			right{"patch", group, "applications", namespace, names})
		// Only a live app tells where its project is.
		if app, _ := step.Direct(c.connected).App(ctx, argoapi.ID(namespace, names[0])); app != nil {
			home, project := argoapi.SplitID(app.ProjectID())
			rights = append(rights, right{"get", group, "appprojects", home, []string{project}})
		}
	}
	return rights
}

// requireRights is for local steps, which act as the user.
func (c *cli) requireRights(ctx context.Context, rights []right) error {
	lacking := make([]string, len(rights))
	var reviews sync.WaitGroup
	for i, right := range rights {
		reviews.Add(1)
		go func() {
			defer reviews.Done()
			if c.lacks(ctx, right) {
				lacking[i] = right.String()
			}
		}()
	}
	reviews.Wait()
	lacking = slices.DeleteFunc(lacking, func(text string) bool { return text == "" })
	if len(lacking) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was submitted: local steps act with your rights, and you may not %s.\n"+
		"Pass --steps runner, whose pod has rights of its own; it needs the image and `syncdag templates`",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(lacking))), ", "))
}

func (c *cli) lacks(ctx context.Context, r right) bool {
	isDenied := func(name string) bool {
		review := &authorizationv1.SelfSubjectAccessReview{}
		review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: r.verb, Group: r.group, Resource: r.resource, Namespace: r.namespace, Name: name,
		}
		// With no answer, the steps find out.
		return c.connected.Create(ctx, review) == nil && !review.Status.Allowed
	}
	return isDenied("") && (r.names == nil || slices.ContainsFunc(r.names, isDenied))
}

// requireRunnerAccount is for --detach, after which nobody would see that the runner cannot start.
func (c *cli) requireRunnerAccount(ctx context.Context, namespace string) error {
	key := client.ObjectKey{Namespace: namespace, Name: v1alpha1.RunnerServiceAccount}
	if err := c.connected.Get(ctx, key, &corev1.ServiceAccount{}); apierrors.IsNotFound(err) {
		return fmt.Errorf("nothing was submitted: with --detach a runner carries out the steps, and its service account %s does not exist.\n"+
			"Apply `syncdag templates`, or leave out --detach", key)
	}
	return nil
}
