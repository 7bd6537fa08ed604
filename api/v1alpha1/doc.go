// Package v1alpha1 holds the stored types, and every annotation and label
// name that syncdag reads or writes.
//
// +kubebuilder:object:generate=true
// +groupName=syncdag.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of AppGraph.
var GroupVersion = schema.GroupVersion{Group: "syncdag.io", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AppGraph{}, &AppGraphList{}, &Release{}, &ReleaseList{}, &Approval{}, &ApprovalList{}, &EarlierSpec{}, &EarlierSpecList{},
		&StatusPage{}, &StatusPageList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
