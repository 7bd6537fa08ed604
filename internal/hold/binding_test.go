package hold

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestASecondInstallationLeavesTheFirstItsBinding(t *testing.T) {
	for _, c := range []struct{ served, installed, want string }{
		{served: "cd", installed: "argocd", want: "syncdag-hold:cd syncdag-hold-cd:cd"},
		{served: "argocd", installed: "argocd", want: "syncdag-hold:argocd"},
		{served: "argocd", installed: "cd", want: "syncdag-hold:argocd"},
	} {
		stored := &Binding{}
		stored.Name, stored.Spec.PolicyName = PolicyName, PolicyName
		stored.Spec.ParamRef = &admissionv1.ParamRef{Namespace: c.served}
		cluster := fake.NewClientBuilder().WithObjects(stored).Build()
		if err := SpareOtherBinding(t.Context(), cluster, c.installed); err != nil {
			t.Fatal(err)
		}
		bindings, err := Bindings(t.Context(), cluster)
		var got []string
		for _, binding := range bindings {
			got = append(got, binding.Name+":"+binding.Spec.ParamRef.Namespace)
		}
		if err != nil || names(got) != c.want {
			t.Errorf("%+v: got %v and %v", c, got, err)
		}
	}
}
