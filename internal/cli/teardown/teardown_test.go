package teardown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

// resource reads "Kind namespace/name", and "leftover" after that.
func resource(text string) argoapi.Resource {
	words := strings.Fields(text)
	listed := argoapi.Resource{ResourceRef: argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: words[0], Name: words[1]}, Status: argoapi.Synced}
	if strings.Contains(words[1], "/") {
		listed.Namespace, listed.Name = argoapi.SplitID(words[1])
	}
	if len(words) > 2 {
		listed.Status, listed.RequiresPruning = argoapi.OutOfSync, true
	}
	return listed
}

func TestAPlanListsAllThatGoesOrRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		// The first app has the resources.
		apps, resources, spec string
		uncompared            bool
		readable              []string
		plan, fault           string
	}{
		"a family":                       {apps: "root; db; web after=db", resources: "Application argocd/db, Application argocd/web", plan: "[] [[web] [db] [root]]"},
		"a set with its apps":            {apps: "root; east set=s", resources: "ApplicationSet argocd/s", spec: "includeSetApps: true", plan: "[s] [[east] [root]]"},
		"an empty set":                   {apps: "root", resources: "ApplicationSet argocd/s", plan: "[s] [[root]]"},
		"a set's apps are not selected":  {apps: "root; east set=s", resources: "ApplicationSet argocd/s", fault: "would also delete argocd/east, which is not selected, with its ApplicationSet s"},
		"a leftover child":               {apps: "root; old", resources: "Application argocd/old leftover", fault: "would also delete argocd/old"},
		"a child in another namespace":   {apps: "root; team/web", resources: "Application team/web", spec: "namespaces: [argocd]", fault: "would also delete team/web"},
		"a namespace that holds apps":    {apps: "root; team/web", resources: "Namespace team", fault: "would also delete team/web"},
		"the CRD of every app":           {apps: "root; other", resources: "CustomResourceDefinition applications.argoproj.io", fault: "would also delete argocd/other"},
		"a namespace that is unread":     {apps: "root", resources: "ApplicationSet team/s", readable: []string{"argocd"}, fault: "namespace team, which was not read"},
		"an app that lists nothing":      {apps: "root", uncompared: true, fault: "cannot list the resources of argocd/root"},
		"an app of a set that stays":     {apps: "root set=s", fault: "ApplicationSet argocd/s would recreate"},
		"a child of a parent that stays": {apps: "top; root", resources: "Application argocd/root", fault: "argocd/top would recreate argocd/root"},
	} {
		t.Run(name, func(t *testing.T) {
			in := ordertest.Input(c.apps)
			first := in.Apps[0]
			first.Spec.Destination.Name, first.Status.History = argoapi.LocalCluster, []argoapi.Deployment{{}}
			if !c.uncompared {
				first.Status.Sync.Status = argoapi.Synced
			}
			for _, text := range strings.FieldsFunc(c.resources, func(r rune) bool { return r == ',' }) {
				first.Status.Resources = append(first.Status.Resources, resource(text))
			}
			order, _ := ordering.NewOrder(in, ordertest.Rules(t, "parents: [root], "+c.spec))
			plan, faults := New(order, Cluster{in, c.readable})
			if c.fault != "" {
				if !strings.Contains(faults.Error(), c.fault) {
					t.Errorf("want %q in: %v", c.fault, faults)
				}
			} else if got := strings.ReplaceAll(fmt.Sprint(plan.Sets, plan.Stages), "argocd/", ""); got != c.plan || faults != nil {
				t.Errorf("got %s and %v, want %s", got, faults, c.plan)
			}
		})
	}
}
