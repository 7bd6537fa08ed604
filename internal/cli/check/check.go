// Package check tells whether a cluster is fit for syncdag.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/templates"
)

// Level is how an item came out.
type Level string

// The levels. Only Failed makes the command fail.
const (
	Passed  Level = "passed"
	Warning Level = "warning"
	Failed  Level = "failed"
)

// Item is one line of the list.
type Item struct {
	Name    string `json:"name"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

type checker struct {
	client  client.Client
	options deploy.Options
	items   []Item
}

func (c *checker) add(name string, level Level, message, remedy string) {
	c.items = append(c.items, Item{name, level, message, remedy})
}

// Run checks an installation that should be as the options say, which must name their namespaces.
func Run(ctx context.Context, c client.Client, options deploy.Options) ([]Item, error) {
	k := &checker{client: c, options: options}
	argo := k.kind(argoapi.GroupVersion.WithKind("Application"), Failed, "Install Argo CD.")
	k.kind(argoapi.GroupVersion.WithKind("Workflow"), Failed, "Install Argo Workflows.")
	hasLibrary := k.kind(argoapi.GroupVersion.WithKind("ClusterWorkflowTemplate"), Warning, "Without the library, use inline templates or controller steps.")
	ours := k.kind(v1alpha1.GroupVersion.WithKind("AppGraph"), Warning, "Run `syncdag install` to have every commit released.")
	k.options.LibraryOnly = !ours
	leading := ours && k.leader(ctx)
	var graphs []v1alpha1.AppGraph
	if ours {
		graphs = k.appGraphs(ctx)
		k.tenants(ctx)
	}
	workloads := k.workloads(ctx)
	k.versions(argoCD, argoCD.among(workloads))
	k.versions(argoWorkflows, argoWorkflows.among(workloads))
	k.agents(workloads)
	engines := k.readEngines(ctx, argoWorkflows.among(workloads))
	k.engines(ctx, engines, leading)
	k.graphsHaveEngines(engines, graphs)
	if hasLibrary {
		k.library(ctx)
	}
	if err := k.access(ctx); err != nil {
		return nil, err
	}
	if ours {
		k.signatures(ctx, graphs)
		k.marks(ctx, graphs)
		k.manualSyncs(graphs)
	}
	if ours && argo {
		k.extension(ctx, workloads)
	}
	if argo {
		k.holds(ctx, graphs)
	}
	return k.items, nil
}

func (c *checker) kind(kind schema.GroupVersionKind, level Level, remedy string) bool {
	if _, err := c.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil {
		c.add("crd", level, "the CRD of "+kind.Kind+" is missing", remedy)
		return false
	}
	c.add("crd", Passed, "the CRD of "+kind.Kind+" is installed", "")
	return true
}

func (c *checker) appGraphs(ctx context.Context) (graphs []v1alpha1.AppGraph) {
	for _, namespace := range c.options.AppNamespaces {
		list := &v1alpha1.AppGraphList{}
		if err := c.client.List(ctx, list, client.InNamespace(namespace)); err != nil {
			c.add("hold", Failed, err.Error(), listRemedy)
		}
		graphs = append(graphs, list.Items...)
	}
	return graphs
}

// renewedWithin is the longest that a leader goes on without renewing its lease.
const renewedWithin = 10 * time.Second

// leaseIsRenewed watches the lease. Its age would not do: it outlives a dead controller, and clocks differ.
func (c *checker) leaseIsRenewed(ctx context.Context) bool {
	var first string
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, renewedWithin, true, func(ctx context.Context) (bool, error) {
		lease := &coordinationv1.Lease{}
		if err := c.client.Get(ctx, client.ObjectKey{Namespace: c.options.Namespace, Name: controller.LeaseName}, lease); err != nil {
			return false, err
		}
		first = cmp.Or(first, lease.ResourceVersion)
		return lease.ResourceVersion != first && ptr.Deref(lease.Spec.HolderIdentity, "") != "", nil
	}) == nil
}

func (c *checker) leader(ctx context.Context) bool {
	if !c.leaseIsRenewed(ctx) {
		c.add("controller", Failed, "no controller holds the lease in namespace "+c.options.Namespace+"; held apps do not sync without one",
			"Look at `kubectl -n "+c.options.Namespace+" describe deployment syncdag-controller`.")
		return false
	}
	c.add("controller", Passed, "the controller is running", "")
	return true
}

func (c *checker) library(ctx context.Context) {
	installed := &wfv1.ClusterWorkflowTemplate{}
	if err := c.client.Get(ctx, client.ObjectKey{Name: templates.Name}, installed); err != nil {
		c.add("library", Failed, "the template library cannot be read: "+err.Error(), "Run `syncdag install`, or `syncdag templates | kubectl apply -f -`.")
		return
	}
	for _, template := range templates.Library("", "").Spec.Templates {
		found := installed.GetTemplateByName(template.Name)
		if found == nil || slices.ContainsFunc(template.Inputs.Parameters, func(p wfv1.Parameter) bool { return found.Inputs.GetParameterByName(p.Name) == nil }) {
			c.add("library", Failed, "the library's "+template.Name+" is missing or older than this syncdag", "Run `syncdag install` again.")
			return
		}
	}
	if image := installed.GetTemplateByName(templates.Plan).Inputs.GetParameterByName("image").Default; image != nil && image.String() == templates.DefaultImage {
		c.add("library", Warning, "the library names the image "+templates.DefaultImage+", which is in no registry", "Load it onto your nodes, or install with --image.")
		return
	}
	c.add("library", Passed, "the template library is installed", "")
}

// access asks the API server about every rule that the manifests grant.
func (c *checker) access(ctx context.Context) error {
	objects, err := deploy.Objects(c.options)
	if err != nil {
		return err
	}
	for _, object := range objects {
		role := &rbacv1.Role{}
		if object.GetKind() != "Role" || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, role) != nil {
			continue
		}
		if isForPeople := role.Name == "syncdag-approver"; isForPeople {
			continue
		}
		account := strings.TrimSuffix(role.Name, "-apps")
		switch denied, err := c.denied(ctx, account, role); {
		case err != nil:
			c.add("rbac", Warning, "the access of "+account+" cannot be reviewed: "+err.Error(), "Run this as someone who may create SubjectAccessReviews.")
		case denied != nil:
			c.add("rbac", Failed, fmt.Sprintf("in namespace %s, %s may not %s", role.Namespace, account, ordering.Some(denied)), "Run `syncdag install` with these namespaces.")
		default:
			c.add("rbac", Passed, fmt.Sprintf("%s has its access in namespace %s", account, role.Namespace), "")
		}
	}
	return nil
}

func (c *checker) denied(ctx context.Context, account string, role *rbacv1.Role) (denied []string, err error) {
	for _, rule := range role.Rules {
		// One name stands for all that a rule grants together.
		name := append(rule.ResourceNames, "")[0]
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				main, sub, _ := strings.Cut(resource, "/")
				review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
					User: "system:serviceaccount:" + c.options.Namespace + ":" + account,
					ResourceAttributes: &authorizationv1.ResourceAttributes{
						Namespace: role.Namespace, Verb: verb, Group: rule.APIGroups[0], Resource: main, Subresource: sub, Name: name,
					},
				}}
				if err := c.client.Create(ctx, review); err != nil {
					return nil, err
				}
				if !review.Status.Allowed {
					denied = append(denied, verb+" "+resource)
				}
			}
		}
	}
	return denied, nil
}
