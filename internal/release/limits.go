package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// Limits are what the administrator lets AppGraphs reach.
type Limits struct {
	// AppNamespaces hold the Applications and AppGraphs. Argo CD's own comes first; an AppGraph in any other is a tenant's.
	AppNamespaces, WorkflowNamespaces []string
	AllowCrossNamespace               bool
	Tenants                           TenantLimits
}

// TenantLimits say what a tenant's AppGraph may run. The lists hold globs.
type TenantLimits struct {
	// Restricted turns the lists on. Without it a tenant may name any image, any template and any account but syncdag's stronger ones.
	Restricted              bool
	ServiceAccounts, Images []string
	// Templates are the WorkflowTemplates and ClusterWorkflowTemplates that gates and exit handlers may come from.
	Templates []string
	// Notifications are what its annotations may subscribe to, each a service or service:recipient.
	Notifications []string
}

// MaySubscribe reports whether an AppGraph's own annotations may have notifications sent to a recipient.
func (l Limits) MaySubscribe(appGraph *v1alpha1.AppGraph, service, recipient string) bool {
	if appGraph.Namespace == l.AppNamespaces[0] || !l.Tenants.Restricted {
		return true
	}
	return argoapi.MatchesAny(l.Tenants.Notifications, service) || argoapi.MatchesAny(l.Tenants.Notifications, service+":"+recipient)
}

// Refusal says how an AppGraph reaches past the limits, or returns "".
func (l Limits) Refusal(appGraph *v1alpha1.AppGraph) string {
	for _, namespace := range appGraph.Spec.Namespaces {
		if namespace != appGraph.Namespace && !l.AllowCrossNamespace {
			return "spec.namespaces has " + namespace + ", but an AppGraph may sync only its own namespace unless the controller has --allow-cross-namespace"
		}
		if !slices.Contains(l.AppNamespaces, namespace) {
			return "spec.namespaces has " + namespace + ", which is not among the controller's --app-namespaces"
		}
	}
	if namespace := workflow.Namespace(appGraph.Spec); !slices.Contains(l.WorkflowNamespaces, namespace) {
		return fmt.Sprintf("its runs would go to namespace %s; set spec.workflow.namespace to one of the controller's --workflow-namespaces %v", namespace, l.WorkflowNamespaces)
	}
	if appGraph.Namespace == l.AppNamespaces[0] {
		return ""
	}
	if appGraph.Spec.Hold != nil {
		return "spec.hold changes AppProjects, which only an AppGraph in Argo CD's namespace may do; ask an administrator for `syncdag hold`"
	}
	options := appGraph.Spec.Workflow
	refusal := cmp.Or(l.Tenants.refuseAccount(options.ServiceAccount), l.Tenants.refuseImage(options.Image))
	for _, call := range calls(appGraph.Spec) {
		refusal = cmp.Or(refusal, l.refuseCall(appGraph, call))
	}
	return refusal
}

func calls(spec v1alpha1.AppGraphSpec) []v1alpha1.TemplateCall {
	all := spec.Gates()
	if spec.Workflow.OnExit != nil {
		all = append(all, *spec.Workflow.OnExit)
	}
	return all
}

func (t TenantLimits) refuseAccount(account string) string {
	switch {
	case account == v1alpha1.ControllerServiceAccount || account == v1alpha1.RunnerServiceAccount:
		return "spec.workflow.serviceAccount is " + account + ", which only an AppGraph in Argo CD's namespace may use"
	case t.Restricted && account != "" && account != v1alpha1.DefaultServiceAccount && !argoapi.MatchesAny(t.ServiceAccounts, account):
		return "spec.workflow.serviceAccount is " + account + ", which is not among the controller's --tenant-service-accounts"
	}
	return ""
}

func (t TenantLimits) refuseImage(image string) string {
	if t.Restricted && image != "" && !argoapi.MatchesAny(t.Images, image) {
		return "the image " + image + " is not among the controller's --tenant-images"
	}
	return ""
}

func (l Limits) refuseCall(appGraph *v1alpha1.AppGraph, call v1alpha1.TemplateCall) string {
	holder := cmp.Or(call.WorkflowTemplate, call.ClusterWorkflowTemplate, templates.Name)
	if holder != templates.Name {
		if l.Tenants.Restricted && !argoapi.MatchesAny(l.Tenants.Templates, holder) {
			return "the template " + holder + " is not among the controller's --tenant-templates"
		}
		return ""
	}
	allowed := slices.Concat(templates.Gates, []string{templates.Wait, templates.Refresh, templates.SyncAndWait})
	if !slices.Contains(allowed, call.Template) || call.Parameters["plan"] != "" {
		return "only an AppGraph in Argo CD's namespace may give a gate a plan, or call the library's " + call.Template
	}
	// An exit handler gets no target, so it can name one.
	for _, parameter := range []string{workflow.ParameterApp, workflow.ParameterTarget, "depends-on", "parents"} {
		for _, name := range strings.FieldsFunc(call.Parameters[parameter], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if theirs, _ := argoapi.SplitID(argoapi.Qualify(name, l.AppNamespaces[0])); theirs != appGraph.Namespace && !l.AllowCrossNamespace {
				return fmt.Sprintf("the gate %s names %s, but an AppGraph may affect only its own namespace unless the controller has --allow-cross-namespace", call.Template, name)
			}
		}
	}
	return cmp.Or(l.refuseServer(appGraph.Namespace, call), l.refuseObject(appGraph, call), l.Tenants.refuseImage(call.Parameters["image"]))
}

// refuseServer keeps a tenant to the Secrets that were made for it. A namespace has no dot, so no prefix fits two tenants.
func (l Limits) refuseServer(namespace string, call v1alpha1.TemplateCall) string {
	switch secret := call.Parameters["secret"]; {
	case !call.Is(templates.Prometheus):
	case secret != "" && !strings.HasPrefix(secret, namespace+"."):
		return fmt.Sprintf("the gate prometheus names the Secret %s, but an AppGraph in %s may use only those named %[2]s.NAME", secret, namespace)
	case call.Parameters["url"] != "" && l.Tenants.Restricted:
		return fmt.Sprintf("the gate prometheus has a url, but a tenant may not choose a server; ask an administrator for a Secret %s.NAME, and set secret", namespace)
	}
	return ""
}

// refuseObject keeps a tenant from reading with the account that all AppGraphs share. For one of its own, RBAC decides.
func (l Limits) refuseObject(appGraph *v1alpha1.AppGraph, call v1alpha1.TemplateCall) string {
	sharesAccount := cmp.Or(appGraph.Spec.Workflow.ServiceAccount, v1alpha1.DefaultServiceAccount) == v1alpha1.DefaultServiceAccount
	if call.Is(templates.Resource) && sharesAccount && call.Parameters["namespace"] != appGraph.Namespace {
		return fmt.Sprintf("the gate resource reads %s %s, outside namespace %s; that needs an account of the tenant's own in spec.workflow.serviceAccount",
			call.Parameters["kind"], call.Parameters["name"], appGraph.Namespace)
	}
	return ""
}

// maxApps keeps the names of the held apps, which cannot be put on pages, within one object.
const maxApps = 20_000

// Unusable says why nothing can be released by an order, or returns "".
func Unusable(layout *model.Layout, faults ordering.Faults) string {
	if i := slices.IndexFunc(faults, func(f ordering.Fault) bool { return f.Name == ordering.FaultBadConfig }); i >= 0 {
		return faults[i].Cause + ". " + faults[i].Remedy
	}
	if len(layout.Apps) > maxApps {
		return fmt.Sprintf("selects %d apps, and the limit is %d; split it into several AppGraphs", len(layout.Apps), maxApps)
	}
	return ""
}
