package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// EarlierSpec holds the sources that an Application had in a release which it may still take.
// They may have inline Helm values, so this lives beside the Application, and only the controller needs to read it.
//
// +kubebuilder:object:root=true
type EarlierSpec struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// App is namespace/name.
	App string `json:"app"`
	// Hash is that of its spec at the time.
	Hash string `json:"hash"`
	// Sources are JSON, with no password in a URL.
	Sources string `json:"sources"`
}

// EarlierSpecList is a list of EarlierSpecs.
//
// +kubebuilder:object:root=true
type EarlierSpecList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EarlierSpec `json:"items"`
}
