package check

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func checkerOf(objects ...client.Object) *checker {
	return &checker{
		client:  fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(objects...).Build(),
		options: deploy.Options{Namespace: "syncdag", AppNamespaces: []string{"argocd"}},
	}
}

// complaints has a line for each item that has not passed.
func (c *checker) complaints() string {
	var lines []string
	for _, item := range c.items {
		if item.Level != Passed {
			lines = append(lines, fmt.Sprint(item.Level, ": ", item.Message))
		}
	}
	return strings.Join(lines, "\n")
}

func wantComplaint(t *testing.T, c *checker, want string) {
	t.Helper()
	if got := c.complaints(); !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "\n") {
		t.Errorf("got %q, want only %q", got, want)
	}
}

func TestHoldsCoverTheRightApps(t *testing.T) {
	both := []string{"argocd/db", "argocd/web"}
	window := func(apps ...string) argoapi.Window { return argoapi.HoldWindow("argocd/g", apps) }
	allow := argoapi.Window{Kind: "allow", Applications: []string{"web"}}
	for name, c := range map[string]struct {
		spec     string
		windows  []argoapi.Window
		held     []string
		noPolicy bool
		boundTo  string
		want     string
	}{
		"by a window":            {windows: []argoapi.Window{window("db", "web")}},
		"by the policy alone":    {spec: "hold: {}", held: both},
		"with no policy":         {spec: "hold: {}", held: both, noPolicy: true, want: "warning: the admission policy syncdag-hold cannot be found"},
		"with another's binding": {spec: "hold: {}", held: both, boundTo: "cd", want: "it has no binding for namespace argocd"},
		"not held":               {want: "failed: these run ahead of their order: argocd/web"},
		"left out on purpose":    {spec: "holdExcept: [web]"},
		"a window too wide":      {windows: []argoapi.Window{window("*")}, want: "nothing syncs them: argocd/other"},
		"stranded":               {spec: "hold: {}", held: []string{"argocd/db", "argocd/other", "argocd/web"}, want: "nothing syncs them: argocd/other"},
		"beside an allow window": {windows: []argoapi.Window{window("db", "web"), allow}, want: "by hand while it is closed: argocd/web"},
	} {
		t.Run(name, func(t *testing.T) {
			objects := []client.Object{&argoapi.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "default"}, Spec: argoapi.ProjectSpec{SyncWindows: c.windows}}}
			for _, app := range ordertest.Input("db; web after=db; other").Apps {
				app.UID, app.Spec.SyncPolicy = "uid", &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
				objects = append(objects, app.Application)
			}
			if policy := (metav1.ObjectMeta{Name: hold.PolicyName}); !c.noPolicy {
				binding := &hold.Binding{ObjectMeta: policy}
				binding.Spec.PolicyName, binding.Spec.ParamRef = hold.PolicyName, &admissionv1.ParamRef{Namespace: cmp.Or(c.boundTo, "argocd")}
				objects = append(objects, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: policy}, binding)
			}
			appGraph := v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "g", UID: "uid"}, Spec: ordertest.Rules(t, "parents: [db, web], "+c.spec).Spec}
			if c.held != nil {
				appGraph.Status.Hold = &v1alpha1.HoldStatus{Apps: c.held}
			}
			k := checkerOf(objects...)
			k.holds(t.Context(), []v1alpha1.AppGraph{appGraph})
			wantComplaint(t, k, c.want)
		})
	}
}

func TestUnrestrictedTenantsAreWarnedOf(t *testing.T) {
	for arguments, want := range map[string]string{
		"--app-namespaces=argocd,team --restrict-tenants=false": "may run any image",
		"--app-namespaces=argocd,team --restrict-tenants=true":  "",
		"--app-namespaces=argocd --restrict-tenants=false":      "",
	} {
		installed := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "syncdag", Name: "syncdag-controller"}}
		installed.Spec.Template.Spec.Containers = []corev1.Container{{Args: strings.Fields(arguments)}}
		k := checkerOf(installed)
		k.tenants(t.Context())
		wantComplaint(t, k, want)
	}
}

func TestArgoCDAgentIsNamedAsUnsupported(t *testing.T) {
	for image, want := range map[string]string{"registry.example.com/argocd-agent:v0.5.0": "warning: argocd-agent is not supported", "argocd:v3.4.3": ""} {
		k := checkerOf()
		k.agents([]workload{{Container: corev1.Container{Image: image}}})
		wantComplaint(t, k, want)
	}
	for spec, want := range map[string]string{"selector: {}": "failed: AppGraph g: argocd-agent is not supported", "parents: [other]": ""} {
		app := ordertest.Input("edge").Apps[0]
		app.Annotations["argocd.argoproj.io/source-uid"] = "1"
		k := checkerOf(app.Application)
		k.holds(t.Context(), []v1alpha1.AppGraph{{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "g"}, Spec: ordertest.Rules(t, spec).Spec}})
		wantComplaint(t, k, want)
	}
}
