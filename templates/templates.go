// Package templates holds the ClusterWorkflowTemplate library and the RBAC that its pods need.
package templates

import (
	"cmp"
	_ "embed"
	"strings"
	"sync"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Name is the library's ClusterWorkflowTemplate.
const Name = "syncdag"

// The library's templates.
const (
	Plan        = "plan"
	SyncAndWait = "sync-and-wait"
	Wait        = "wait"
	Refresh     = "refresh"
	Soak        = "soak"
	Approve     = "approve"
	Runner      = "runner"
	Prometheus  = "prometheus"
	Resource    = "resource"
)

// Steps are the templates that an executor can carry out in place of their pods.
var Steps = []string{Plan, SyncAndWait, Wait, Refresh, Soak}

// Gates are the templates that a gate can name without naming the library.
var Gates = []string{Approve, Soak, Prometheus, Resource}

// The parameters that a gate gets if it declares them. The prefix keeps them from a template's own, such as a Helm release.
const (
	ReleaseNumber   = "release-number"
	ReleaseRevision = "release-revision"
	ReleaseCluster  = "release-cluster"
)

// DefaultImage is the tag that `make image` gives. It is in no registry.
const DefaultImage = "syncdag:dev"

//go:embed library.yaml
var library []byte

// RBAC is the steps' service account and roles as YAML, in the default namespaces.
//
//go:embed rbac.yaml
var RBAC string

var decodedLibrary = sync.OnceValue(func() *wfv1.ClusterWorkflowTemplate {
	decoded := &wfv1.ClusterWorkflowTemplate{}
	if err := yaml.Unmarshal(library, decoded); err != nil {
		panic("the embedded library is invalid: " + err.Error())
	}
	return decoded
})

// Library returns the library. Empty arguments keep their defaults.
func Library(image, argoCDNamespace string) *wfv1.ClusterWorkflowTemplate {
	decoded := decodedLibrary().DeepCopy()
	const namespaceFlag = "--argocd-namespace="
	for _, template := range decoded.Spec.Templates {
		for i, parameter := range template.Inputs.Parameters {
			if parameter.Default != nil && parameter.Default.String() == DefaultImage {
				template.Inputs.Parameters[i].Default = wfv1.AnyStringPtr(cmp.Or(image, DefaultImage))
			}
		}
		if template.Container == nil {
			continue
		}
		for i, word := range template.Container.Command {
			if strings.HasPrefix(word, namespaceFlag) {
				template.Container.Command[i] = namespaceFlag + cmp.Or(argoCDNamespace, v1alpha1.DefaultArgoCDNamespace)
			}
		}
	}
	return decoded
}

// Inputs returns the parameters of one of the library's templates, which the caller must not change.
func Inputs(template string) (parameters []wfv1.Parameter, exists bool) {
	found := decodedLibrary().GetTemplateByName(template)
	if found == nil {
		return nil, false
	}
	return found.Inputs.Parameters, true
}

// LeaveUserToPlatform takes the fixed user ID out of a library, for a platform that assigns one, as OpenShift does.
// Elsewhere the pods need it, as Argo's executor would run as root.
func LeaveUserToPlatform(library *wfv1.ClusterWorkflowTemplate) {
	for _, template := range library.Spec.Templates {
		if template.SecurityContext != nil {
			template.SecurityContext.RunAsUser = nil
		}
	}
}
