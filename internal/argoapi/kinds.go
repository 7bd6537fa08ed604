package argoapi

import (
	"slices"
	"strings"
)

// statelessKinds lose nothing by being deleted and made anew. They are listed by group.
var statelessKinds = map[string][]string{
	"":                             {"Pod", "Service", "ServiceAccount", "LimitRange", "ResourceQuota"},
	"admissionregistration.k8s.io": {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
	"apps":                         {"Deployment", "DaemonSet", "ReplicaSet"},
	"argoproj.io":                  {"Rollout", "Workflow", "AnalysisRun"},
	"autoscaling":                  {"HorizontalPodAutoscaler"},
	"batch":                        {"Job", "CronJob"},
	"networking.k8s.io":            {"Ingress", "NetworkPolicy"},
	"policy":                       {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io":    {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"},
}

// MayHoldData is true of every kind that is not known to hold none.
func (r ResourceRef) MayHoldData() bool { return !slices.Contains(statelessKinds[r.Group], r.Kind) }

func (r ResourceRef) isNamespace() bool { return r.Group == "" && r.Kind == "Namespace" }

func (r ResourceRef) isCRD() bool {
	return r.Group == "apiextensions.k8s.io" && r.Kind == "CustomResourceDefinition"
}

// HoldsOthers reports a resource that takes others with it when it is deleted.
func (r ResourceRef) HoldsOthers() bool { return r.isNamespace() || r.isCRD() || r.MakesApps() }

// Holds reports whether the resource is the Namespace or the CRD of another.
func (r ResourceRef) Holds(other ResourceRef) bool {
	if r.isNamespace() {
		return other.Namespace == r.Name
	}
	// A CRD's name has only the plural, which may change the kind's last letter.
	plural, group, _ := strings.Cut(r.Name, ".")
	return r.isCRD() && other.Group == group && strings.HasPrefix(plural, strings.ToLower(other.Kind[:len(other.Kind)-1]))
}

// DeploysInto reports whether a resource is the app's destination Namespace.
func (a *Application) DeploysInto(r ResourceRef) bool {
	return r.isNamespace() && a.Spec.Destination.Namespace == r.Name
}

// HasLiveHook reports a hook that is still in the cluster.
func (a *Application) HasLiveHook() bool {
	return slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.Hook })
}

// KeepsDataInHook reports a hook that may hold data. Each full sync deletes it and makes it anew.
func (a *Application) KeepsDataInHook() bool {
	return slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.Hook && r.MayHoldData() })
}
