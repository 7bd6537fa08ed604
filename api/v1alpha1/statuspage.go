package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// StatusPage holds a part of the records of an AppGraph that has too many apps for one object. It never changes.
//
// +kubebuilder:object:root=true
type StatusPage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Data is the controller's own.
	Data []byte `json:"data"`
}

// StatusPageList is a list of StatusPages.
//
// +kubebuilder:object:root=true
type StatusPageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []StatusPage `json:"items"`
}
