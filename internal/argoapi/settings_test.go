package argoapi

import (
	"strings"
	"testing"
	"time"
)

func alwaysDeny(clusters ...string) ProjectSpec {
	return ProjectSpec{SyncWindows: []Window{{Kind: "deny", Schedule: "* * * * *", Duration: "2m", Clusters: clusters}}}
}

func TestGlobalProjectsAddTheirWindowsAsInArgoCD(t *testing.T) {
	const prod = "{projectName: freeze, labelSelector: {matchLabels: {env: prod}}}"
	for globals, closed := range map[string]bool{
		"[" + prod + "]":          true,
		"[{projectName: freeze}]": true,
		"[{projectName: freeze, labelSelector: {matchLabels: {env: dev}}}]":             false,
		"[{projectName: gone}, " + prod + "]":                                           false,
		"[{projectName: gone, labelSelector: {matchLabels: {env: dev}}}, " + prod + "]": true,
		"not a list": false,
	} {
		own, freeze := &AppProject{}, &AppProject{Spec: alwaysDeny("*")}
		own.Name, own.Labels, freeze.Name = "shop", map[string]string{"env": "prod"}, "freeze"
		Settings{Data: map[string]string{"globalProjects": globals}}.InheritAll([]*AppProject{own, freeze})
		if why := own.Closed(appWith(t, "destination: {name: east}"), time.Now()); strings.Contains(why, "of project freeze") != closed {
			t.Errorf("%s: %q", globals, why)
		}
	}
}

func TestOnlyArgoCD2MatchesAClusterByItsOtherName(t *testing.T) {
	project, app := &AppProject{Spec: alwaysDeny("in-cluster")}, appWith(t, "destination: {server: 'https://kubernetes.default.svc'}")
	onTwo := project.Closed(app, time.Now())
	if app.Status.ResourceHealthSource = "appTree"; onTwo == "" || project.Closed(app, time.Now()) != "" {
		t.Errorf("got %q on 2, and %q on 3", onTwo, project.Closed(app, time.Now()))
	}
}
