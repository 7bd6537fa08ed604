package stack

import (
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

// replay takes events such as "a1" (a rolls release 1 out), "a1+" (it is ready), "a2~" (its old
// pod is still available, and its new one is not) and "sync" (b's Application gets an operation).
func replay(script string) *Observer {
	o := newObserver(nil)
	for i, event := range strings.Fields(script) {
		if event == "sync" {
			o.seeSync("b", uint64(i+1), true)
			continue
		}
		deployment := &appsv1.Deployment{}
		deployment.Name, deployment.ResourceVersion, deployment.Annotations = event[:1], strconv.Itoa(i+1), map[string]string{Release: event[1:2]}
		switch event[2:] {
		case "+":
			deployment.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
		case "~":
			deployment.Status = appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1}
		}
		o.see(deployment, false)
	}
	return o
}

func TestObserverJudgesTheDependencyAsItStoodThen(t *testing.T) {
	for script, inOrder := range map[string]bool{
		"a1 a1+ b1":             true,
		"a1 b1 a1+":             false,
		"a1+ a2 b1 a2+":         false,
		"a1+ a2 sync b1 a2+":    false,
		"a1+ a1 b1":             false,
		"a1+ a2~ b2":            false,
		"a2+ a1+ b2":            false,
		"a1+ a2 a2+ b1":         true,
		"a1+ sync a2 b1":        true,
		"a1+ sync a2 a2~ b2":    false,
		"a1 sync a1+ b1 a2 a2+": true,
	} {
		if crossings := replay(script).Crossings([]Edge{{"a", "b"}}, nil); len(crossings) != 1 || crossings[0].InOrder != inOrder {
			t.Errorf("%s: got %#v, want in order: %t", script, crossings, inOrder)
		}
	}
}
