package release

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestWhatATenantMayName(t *testing.T) {
	const library = "clusterWorkflowTemplate: syncdag, template: "
	restricted := TenantLimits{Restricted: true, ServiceAccounts: []string{"team-*"}, Images: []string{"own/*"}, Templates: []string{"checks"}}
	for spec, want := range map[string]struct{ always, ifRestricted string }{
		"{before: [{template: approve}], after: [{template: soak}]}":                                 {},
		"{after: [{" + library + "wait, parameters: {app: team/db}}]}":                               {},
		"{after: [{workflowTemplate: checks, template: smoke}]}":                                     {},
		"{workflow: {serviceAccount: team-a, image: own/step}}":                                      {},
		"{after: [{" + library + "sync-and-wait, parameters: {app: other/db}}]}":                     {always: "only its own namespace"},
		"{after: [{" + library + "sync-and-wait, parameters: {app: bare}}]}":                         {always: "only its own namespace"},
		"{overrides: [{before: [{" + library + "refresh, parameters: {app: other/db}}]}]}":           {always: "only its own namespace"},
		"{workflow: {onExit: {template: soak, parameters: {target: other/db}}}}":                     {always: "only its own namespace"},
		"{after: [{" + library + "sync-and-wait, parameters: {app: team/db, plan: other-graph-1}}]}": {always: "give a gate a plan"},
		"{after: [{" + library + "runner}]}":                                                         {always: "the library's runner"},
		"{workflow: {serviceAccount: syncdag-controller}}":                                           {always: "only an AppGraph in Argo CD's namespace"},
		"{workflow: {serviceAccount: syncdag-runner}}":                                               {always: "only an AppGraph in Argo CD's namespace"},
		"{workflow: {serviceAccount: admin}}":                                                        {ifRestricted: "--tenant-service-accounts"},
		"{workflow: {image: any}}":                                                                   {ifRestricted: "--tenant-images"},
		"{after: [{template: soak, parameters: {image: any}}]}":                                      {ifRestricted: "--tenant-images"},
		"{workflow: {onExit: {clusterWorkflowTemplate: any, template: any}}}":                        {ifRestricted: "--tenant-templates"},

		"{after: [{template: prometheus, parameters: {secret: team.metrics}}]}":                         {},
		"{after: [{template: prometheus, parameters: {secret: team-b.metrics}}]}":                       {always: "only those named team.NAME"},
		"{rings: [{after: [{" + library + "prometheus, parameters: {secret: metrics}}]}]}":              {always: "only those named team.NAME"},
		"{after: [{template: prometheus, parameters: {url: 'http://p'}}]}":                              {ifRestricted: "may not choose a server"},
		"{after: [{template: resource, parameters: {namespace: team}}]}":                                {},
		"{after: [{template: resource, parameters: {namespace: other}}]}":                               {always: "outside namespace team"},
		"{workflow: {onExit: {template: resource, parameters: {kind: Node}}}}":                          {always: "outside namespace team"},
		"{after: [{template: resource, parameters: {kind: Node}}], workflow: {serviceAccount: team-a}}": {},
	} {
		appGraph := &v1alpha1.AppGraph{}
		if err := yaml.Unmarshal([]byte(spec), &appGraph.Spec); err != nil {
			t.Fatal(err)
		}
		check := func(namespace string, tenants TenantLimits, want string) {
			appGraph.Namespace = namespace
			got := Limits{AppNamespaces: []string{"argocd", "team"}, WorkflowNamespaces: []string{"syncdag"}, Tenants: tenants}.Refusal(appGraph)
			if !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s in %s, restricted %t: got %q, want %q", spec, namespace, tenants.Restricted, got, want)
			}
		}
		check("argocd", restricted, "")
		check("team", TenantLimits{}, want.always)
		check("team", restricted, want.always+want.ifRestricted)
	}
}
