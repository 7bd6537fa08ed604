package rings_test

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

const oneRing = `rings: [{name: prod, apps: {selector: {}}}]`

func TestAClusterThatJoinsARolledBackRingGetsWhatThatRuns(t *testing.T) {
	f := newFleet(t, oneRing, "a-p1", "b-p1")
	f.commit("c1")
	f.Send(v1alpha1.Request{ID: "undo", Rollback: &v1alpha1.Rollback{}})
	f.run(2 * time.Minute)
	f.want("a-p1:c0 b-p1:c0")

	f.add("a-p2")
	f.add("b-p2")
	f.run(2 * time.Minute)
	f.want("a-p1:c0 a-p2:c0 b-p1:c0 b-p2:c0")

	f.Send(v1alpha1.Request{ID: "resume", Resume: true})
	f.run(2 * time.Minute)
	f.want("a-p1:c1 a-p2:c1 b-p1:c1 b-p2:c1")
}

func TestWhatADeletedAddOnComesBackWith(t *testing.T) {
	for name, test := range map[string]struct {
		apps []string
		away time.Duration
		want string
	}{
		"what it had":                      {[]string{"a-p1", "b-p1"}, time.Hour, "a-p1:c0 b-p1:c0"},
		"also as the only one of its ring": {[]string{"a-p1"}, time.Hour, "a-p1:c0"},
		"nothing after more than a day":    {[]string{"a-p1", "b-p1"}, 25 * time.Hour, "b-p1:c0"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, `rings: [{name: prod, apps: {selector: {}}, before: [{template: approve}]}]`, test.apps...)
			f.remove("a-p1")
			f.commit("c1")
			f.Now = f.Now.Add(test.away)
			f.add("a-p1")
			f.run(2 * time.Minute)
			f.want(test.want)
			if message := f.Status.Record("ring:prod").Message; !strings.Contains(message, "at its gate approve, for c1") || !strings.Contains(message, "released revision is c0") {
				t.Errorf("the ring %s", message)
			}
		})
	}
}

func TestStalledNamesTheWayPastAPin(t *testing.T) {
	f := newFleet(t, oneRing, "a-p1", "a-p2", "b-p1")
	f.Send(v1alpha1.Request{ID: "pin", Apps: []string{"argocd/a-p1"}, Revisions: []string{"old"}})
	f.run(time.Minute)
	f.commit("c1")
	f.want("a-p1:old a-p2:c0 b-p1:c1")
	f.wantStalled("`syncdag skip g --app argocd/a-p1 --reason TEXT`")
	f.Edit(oneRing + ", skip: [{app: argocd/a-p1, reason: pinned}]")
	f.run(2 * time.Minute)
	f.want("a-p1:old a-p2:c1 b-p1:c1")
	if state := f.Status.Record("ring:prod").State; state != v1alpha1.StateReleased {
		t.Errorf("the ring is %s", state)
	}
}
