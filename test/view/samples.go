// Package view tests the view in Chromium, with no cluster. Its samples are graphs of each size in the middle of a release.
package view

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/live"
)

// Sample is an AppGraph at release 8, with its apps.
type Sample struct {
	AppGraph *v1alpha1.AppGraph
	Apps     []ordering.App
	Releases []v1alpha1.Release
}

func newSample(namespace, name string) *Sample {
	s := &Sample{AppGraph: &v1alpha1.AppGraph{}}
	s.AppGraph.Namespace, s.AppGraph.Name, s.AppGraph.Status.LastRelease = namespace, name, 8
	s.AppGraph.Spec.Selector = &metav1.LabelSelector{}
	s.AppGraph.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: "Releasing", LastTransitionTime: metav1.Now()}}
	return s
}

// commitOf makes one up for a release.
func commitOf(release int64) []string {
	return []string{fmt.Sprintf("%x", sha256.Sum256([]byte{byte(release)}))[:40]}
}

func (s *Sample) id(name string) string {
	if v1alpha1.IsRing(name) {
		return name
	}
	return argoapi.ID(s.AppGraph.Namespace, name)
}

// add declares an app that has passed release 8.
func (s *Sample) add(name string, after ...string) {
	app := &argoapi.Application{}
	app.Namespace, app.Name = s.AppGraph.Namespace, name
	if after != nil {
		app.Annotations = map[string]string{v1alpha1.AnnotationDependsOn: strings.Join(after, ",")}
	}
	s.Apps = append(s.Apps, ordering.App{Application: app})
	s.addRecord(v1alpha1.AppStatus{Name: s.id(name)})
}

func (s *Sample) addRecord(record v1alpha1.AppStatus) {
	record.State, record.Release, record.Revisions = v1alpha1.StateReleased, 8, commitOf(8)
	s.AppGraph.Status.Apps = append(s.AppGraph.Status.Apps, record)
}

func (s *Sample) sortRecords() {
	slices.SortFunc(s.AppGraph.Status.Apps, func(a, b v1alpha1.AppStatus) int { return strings.Compare(a.Name, b.Name) })
}

// behind takes an app back to release 7.
func (s *Sample) behind(name string, state v1alpha1.State, message string) *v1alpha1.AppStatus {
	record := s.AppGraph.Status.Record(s.id(name))
	record.State, record.Message, record.Release, record.Revisions = state, message, 7, commitOf(7)
	return record
}

func (s *Sample) wait(name, other string) {
	s.behind(name, v1alpha1.StateWaiting, "waits for "+s.id(other)).WaitsFor = s.id(other)
}

func (s *Sample) fail(name, message string) {
	s.behind(name, v1alpha1.StateFailed, message).Failure = &v1alpha1.Failure{Target: "t", Release: 8, Revision: argoapi.Short(commitOf(8)), Message: message}
}

// ask puts releases on offer. The last is at the gate.
func (s *Sample) ask(name string, releases ...int64) {
	last := releases[len(releases)-1]
	record := s.behind(name, v1alpha1.StateRunning, fmt.Sprintf("is at its gate approve, for %s (release %d)", argoapi.Short(commitOf(last)), last))
	record.Gate, record.Approval = "approve", &v1alpha1.Asking{AskedFor: commitOf(last), Release: last, Question: "first"}
	for _, release := range releases {
		record.Approval.Offers = append(record.Approval.Offers, v1alpha1.Offer{Release: release, Revisions: commitOf(release)})
	}
}

func (s *Sample) count() *Sample {
	released, all := 0, 0
	for _, record := range s.AppGraph.Status.Apps {
		if v1alpha1.IsRing(record.Name) {
			continue
		}
		if all++; record.State == v1alpha1.StateReleased {
			released++
		}
	}
	s.AppGraph.Status.Released = fmt.Sprint(released, "/", all)
	return s
}

// addHistory has the apps go one after another in releases 6 and 7. The second failed in 6.
func (s *Sample) addHistory(names ...string) {
	for number := int64(6); number <= 8; number++ {
		release := v1alpha1.Release{Spec: v1alpha1.ReleaseSpec{Number: number, Commits: []v1alpha1.Commit{{Revision: commitOf(number)[0]}}}}
		release.CreationTimestamp = metav1.NewTime(time.Now().Add(time.Duration(number-8) * time.Hour))
		run := v1alpha1.Run{Release: number, Started: release.CreationTimestamp, Outcome: v1alpha1.OutcomeReleased, Origin: v1alpha1.Origin{Cause: "a new revision"}}
		for i, name := range names {
			app := v1alpha1.AppRun{Name: s.id(name), Revisions: commitOf(number), Outcome: v1alpha1.OutcomeReleased, After: run.Seconds, Seconds: 40}
			if number == 6 && i == 1 {
				app.Outcome, app.Message, run.Outcome = v1alpha1.OutcomeFailed, "its gate smoke-test failed", v1alpha1.OutcomeFailed
			} else if i == len(names)-1 {
				app.Seconds, app.Waited, app.Approved = 160, 120, "approved by admin (proven): CHG-7"
			}
			run.Apps, run.CriticalPath, run.Seconds = append(run.Apps, app), append(run.CriticalPath, app.Name), run.Seconds+app.Seconds
			if run.Outcome == v1alpha1.OutcomeFailed {
				break
			}
		}
		release.Status = v1alpha1.ReleaseStatus{Outcome: run.Outcome, Runs: []v1alpha1.Run{run}}
		if number == 8 {
			release.Status = v1alpha1.ReleaseStatus{Outcome: v1alpha1.OutcomeRunning}
		}
		s.Releases = append(s.Releases, release)
	}
}

// State shares nothing that a test changes later.
func (s *Sample) State() live.State {
	state := live.State{AppGraph: s.AppGraph.DeepCopy(), Releases: s.Releases}
	state.Order, _ = ordering.NewOrder(ordering.Input{Apps: s.Apps}, ordering.StoredRules(s.AppGraph))
	return state
}

// Shop has five apps, of which production awaits approval.
func Shop(namespace string) *Sample {
	s := newSample(namespace, "shop")
	s.add("database")
	s.add("staging", "database")
	s.add("search", "database")
	s.add("production", "staging")
	s.add("reports", "production", "search")
	s.sortRecords()
	s.behind("search", v1alpha1.StateRunning, "is Progressing: Deployment search has 1 of 3 replicas ready")
	s.ask("production", 8)
	s.wait("reports", "production")
	s.addHistory("database", "staging", "production")
	return s.count()
}

// Platform has 200 apps: 20 teams of 9 on 20 shared ones. Some are in each state.
func Platform(namespace string) *Sample {
	s := newSample(namespace, "platform")
	s.add("network")
	for i := range 19 {
		s.add(fmt.Sprintf("operator-%02d", i), "network")
	}
	for team := range 20 {
		name := func(part string) string { return fmt.Sprintf("team%02d-%s", team, part) }
		s.add(name("db"), fmt.Sprintf("operator-%02d", team%19))
		s.add(name("queue"), fmt.Sprintf("operator-%02d", team%19))
		for _, service := range []string{"api", "auth", "jobs"} {
			s.add(name(service), name("db"), name("queue"))
		}
		s.add(name("web"), name("api"), name("auth"))
		s.add(name("admin"), name("auth"))
		s.add(name("reports"), name("jobs"))
		s.add(name("edge"), name("web"))
	}
	s.sortRecords()
	s.fail("team01-db", "failed to sync: Job migrate has failed")
	s.wait("team01-api", "team01-db")
	s.wait("team01-web", "team01-api")
	s.wait("team01-edge", "team01-web")
	s.ask("team02-web", 8)
	s.behind("team03-api", v1alpha1.StateRunning, "is Progressing")
	s.behind("team03-web", v1alpha1.StateRunning, "waits for its turn").WaitsFor = s.id("team03-api")
	s.behind("team04-jobs", v1alpha1.StateSuspended, "was rolled back, and stays there until it is resumed").RolledBack = true
	s.behind("team00-admin", v1alpha1.StateSuspended, "is suspended")
	s.behind("team00-edge", v1alpha1.StateDue, "has a new revision")
	s.behind("team00-reports", v1alpha1.StateInvalid, "has a ComparisonError: the path does not exist")
	s.behind("team17-queue", v1alpha1.StateReleased, "is Degraded")
	s.addHistory("network", "operator-01", "team01-db", "team01-api", "team01-web")
	return s.count()
}

// Fleet has 500 clusters of 30 add-ons, in three rings. The second ring is being updated.
func Fleet(namespace string) *Sample {
	s := newSample(namespace, "fleet")
	ringOf := func(cluster int) string {
		switch {
		case cluster < 5:
			return "canary"
		case cluster < 100:
			return "early"
		}
		return "rest"
	}
	nameOf := func(cluster, addOn int) string { return fmt.Sprintf("addon%02d-edge%03d", addOn, cluster) }
	for _, ring := range []string{"canary", "early", "rest"} {
		s.AppGraph.Spec.Rings = append(s.AppGraph.Spec.Rings, v1alpha1.Ring{Name: ring, Apps: v1alpha1.AppSelector{Names: []string{ring + "-*"}}})
		s.addRecord(v1alpha1.AppStatus{Name: v1alpha1.RingPrefix + ring})
	}
	for cluster := range 500 {
		for addOn := range 30 {
			place := v1alpha1.AppStatus{Ring: ringOf(cluster), Cluster: fmt.Sprintf("edge%03d", cluster), AddOn: fmt.Sprintf("addon%02d", addOn)}
			place.Name = s.id(nameOf(cluster, addOn))
			s.addRecord(place)
		}
	}
	s.sortRecords()
	s.behind("ring:early", v1alpha1.StateRunning, "is giving release 8 to its clusters")
	s.wait("ring:rest", "ring:early")
	for cluster := 50; cluster < 500; cluster++ {
		if cluster < 60 {
			s.behind(nameOf(cluster, 2), v1alpha1.StateRunning, "is Progressing")
		} else {
			s.wait(nameOf(cluster, 2), "ring:"+ringOf(cluster))
		}
	}
	s.fail(nameOf(41, 2), "failed to sync: DaemonSet agent is Degraded")
	s.behind(nameOf(17, 2), v1alpha1.StateWaiting, "waits for its cluster, which cannot be reached").Unreachable = true
	return s.count()
}
