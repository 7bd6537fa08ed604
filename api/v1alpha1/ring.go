package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Ring is a group of clusters that get a release together. Each runs its own graph, and waits for no other.
type Ring struct {
	// Name is how commands and the status call it.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$`
	Name string `json:"name"`
	// Apps are its own. An app belongs to the first ring that matches it.
	Apps AppSelector `json:"apps"`
	// Before are gates that must pass, in turn, before any of its clusters gets a release. The limit is 20.
	Before []TemplateCall `json:"before,omitempty"`
	// After are gates that must pass, in turn, before the next ring gets it. The limit is 20.
	After []TemplateCall `json:"after,omitempty"`
	// MaxUpdate is how many of its clusters are updated at a time: a number, or a share such as 25%. The default is all.
	// +kubebuilder:validation:XIntOrString
	MaxUpdate *intstr.IntOrString `json:"maxUpdate,omitempty"`
	// MaxFailures is how many clusters may be passed over, as they have failed or cannot be reached. The default is 0.
	// +kubebuilder:validation:Minimum=0
	MaxFailures int `json:"maxFailures,omitempty"`
	// OnFailure replaces spec.onFailure for the ring and its apps.
	OnFailure OnFailure `json:"onFailure,omitempty"`
}

// RingPrefix comes before a ring's name wherever an app's could stand.
const RingPrefix = "ring:"

// IsRing reports the name of a ring's record.
func IsRing(name string) bool { return strings.HasPrefix(name, RingPrefix) }

// OnFailure says what follows when a release fails in an app, or at an after gate.
// +kubebuilder:validation:Enum=Stop;RollBackApp;RollBackRing
type OnFailure string

// What can follow a failure. With no rings, RollBackRing is for all that the release has changed.
const (
	Stop         OnFailure = "Stop"
	RollBackApp  OnFailure = "RollBackApp"
	RollBackRing OnFailure = "RollBackRing"
)
