package hold

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/deploy"
)

// Binding puts the admission policy in force for the AppGraphs of one namespace.
type Binding = admissionv1.ValidatingAdmissionPolicyBinding

// Bindings returns those of every installation. A cluster before Kubernetes 1.30 has none.
func Bindings(ctx context.Context, reader client.Reader) ([]Binding, error) {
	list := &admissionv1.ValidatingAdmissionPolicyBindingList{}
	if err := reader.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing the bindings of admission policies: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(binding Binding) bool {
		return binding.Spec.PolicyName != PolicyName || binding.Spec.ParamRef == nil
	}), nil
}

// SpareOtherBinding comes before an installation for a namespace. Earlier releases gave every binding the
// same name, so the one that is about to be written may serve another Argo CD. That gets a copy under its own name.
func SpareOtherBinding(ctx context.Context, c client.Client, namespace string) error {
	bindings, err := Bindings(ctx, c)
	if err != nil {
		return err
	}
	for _, binding := range bindings {
		served := binding.Spec.ParamRef.Namespace
		if binding.Name != deploy.HoldBinding(namespace) || served == namespace {
			continue
		}
		kept := &Binding{ObjectMeta: metav1.ObjectMeta{Name: deploy.HoldBinding(served)}, Spec: binding.Spec}
		if err := client.IgnoreAlreadyExists(c.Create(ctx, kept)); err != nil {
			return fmt.Errorf("keeping the admission policy in force for namespace %s: %w", served, err)
		}
	}
	return nil
}
