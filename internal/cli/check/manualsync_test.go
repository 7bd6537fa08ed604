package check

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func graphWith(t *testing.T, spec string) []v1alpha1.AppGraph {
	return []v1alpha1.AppGraph{{ObjectMeta: metav1.ObjectMeta{Name: "g"}, Spec: ordertest.Rules(t, spec).Spec}}
}

func TestRefusingManualSyncsIsSuggestedWhereAGateHasApprovers(t *testing.T) {
	const gate, warning = "before: [{template: approve, approvers: {count: 2}}]", "warning: AppGraph g: anyone who may press Sync"
	for spec, want := range map[string]string{
		"before: [{template: approve}]":       "",
		gate:                                  warning,
		"rings: [{name: prod, " + gate + "}]": warning,
		gate + ", refuseManualSync: true":     "",
		gate + ", refuseManualSync: false":    "",
		"overrides: [{apps: {names: [prod]}, refuseManualSync: true, " + gate + "}]": "",
	} {
		k := checkerOf()
		k.manualSyncs(graphWith(t, spec))
		wantComplaint(t, k, want)
	}
}

func TestThePolicyOfMarksIsMissedOnlyWhereItIsNeeded(t *testing.T) {
	const warning = "warning: the admission policy syncdag-marks cannot be found"
	for spec, want := range map[string]string{"refuseManualSync: true": warning, "hold: {}": warning, "refuseManualSync: false": ""} {
		without, with := checkerOf(), checkerOf(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: hold.MarksPolicy}})
		without.marks(t.Context(), graphWith(t, spec))
		wantComplaint(t, without, want)
		with.marks(t.Context(), graphWith(t, spec))
		wantComplaint(t, with, "")
	}
}
