package controller

import (
	"testing"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Otherwise the order would be kept, in which a ring waits for the apps of the old names.
func TestEachChangeOfASetThatBearsOnOrderIsSeen(t *testing.T) {
	newSet := func() *argoapi.ApplicationSet {
		return &argoapi.ApplicationSet{Status: argoapi.SetStatus{Resources: []argoapi.ResourceRef{{Name: "net-eu"}}}}
	}
	fingerprint := func(set *argoapi.ApplicationSet) uint64 {
		return inputFingerprint(ordering.Input{Sets: []ordering.Set{{ApplicationSet: set}}})
	}
	renamed, kept := newSet(), newSet()
	renamed.Status.Resources[0].Name = "cni-eu"
	kept.Annotations = map[string]string{argoapi.AnnotationSyncOptions: "Prune=false"}
	for name, changed := range map[string]*argoapi.ApplicationSet{"its apps are renamed": renamed, "it is never to be pruned": kept} {
		if fingerprint(changed) == fingerprint(newSet()) {
			t.Errorf("%s, and the order is kept", name)
		}
	}
}
