// Package argoapi is syncdag's view of Argo CD: the fields of an Application
// that it reads, when an app is Ready, and when its sync windows are open.
//
// The types are our own because Argo CD's do not compile beside Argo Workflows'
// without a replace directive. They are partial, so objects are only ever patched.
package argoapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is Argo CD's API group and version.
var GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// AddToScheme registers Application, ApplicationSet and AppProject.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Application{}, &ApplicationList{},
		&ApplicationSet{}, &ApplicationSetList{},
		&AppProject{}, &AppProjectList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
