package due

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
)

// model is a cluster in which one repository holds all the apps. Its steps
// trust the verdicts blindly, so any wrong verdict shows as a wrong order.
type model struct {
	*testing.T
	Facts
	status v1alpha1.AppGraphStatus
	head   int
	// changes are the commits that changed each app; deployed is the commit that it was last synced to.
	changes  map[string][]int
	deployed map[string]int
	// broken are the commits whose change to an app fails.
	broken   map[string]int
	syncedAt map[string]int
	clock    int
	runs     map[int64]*generator.Order
	runOf    map[string]int64
}

func newModel(t *testing.T, random *rand.Rand) *model {
	m := &model{T: t, changes: map[string][]int{}, deployed: map[string]int{}, broken: map[string]int{}, syncedAt: map[string]int{}, runs: map[int64]*generator.Order{}, runOf: map[string]int64{}}
	m.Facts = Facts{Now: time.Unix(1e9, 0), Apps: map[string]*argocd.Application{}, Steps: map[string]Step{}, Project: func(*argocd.Application) *argocd.AppProject { return nil }}
	var in generator.Input
	for i := range 2 + random.IntN(7) {
		app := &argocd.Application{Spec: argocd.Spec{Source: &argocd.Source{RepoURL: "r"}}}
		app.Namespace, app.Name = "ns", fmt.Sprint("a", i)
		app.Annotations = map[string]string{v1alpha1.AnnotationSyncWave: strconv.Itoa(i / 4)}
		for range min(i, random.IntN(3)) {
			app.Annotations[v1alpha1.AnnotationDependsOn] += fmt.Sprint(" a", random.IntN(i))
		}
		app.Status.Sync.ComparedTo.Source, app.Status.Health.Status = *app.Spec.Source, argocd.Healthy
		in.Apps, m.Apps[app.ID()], m.changes[app.ID()] = append(in.Apps, generator.App{Application: app}), app, []int{0}
		m.operate(app.ID(), 0, "")
	}
	order, faults := generator.NewOrder(in, generator.Rules{})
	if faults != nil {
		t.Fatal(faults)
	}
	m.Layout = NewLayout(order)
	return m
}

func (m *model) content(id string, commit int) (last int) {
	for _, changed := range m.changes[id] {
		if changed <= commit {
			last = changed
		}
	}
	return last
}

func (m *model) notice(id string) {
	status := &m.Apps[id].Status
	status.Sync.Revision, status.Sync.Status = strconv.Itoa(m.head), argocd.Synced
	if m.content(id, m.deployed[id]) != m.content(id, m.head) {
		status.Sync.Status = argocd.OutOfSync
	}
	status.Resources = []argocd.Resource{{Status: status.Sync.Status}}
}

func (m *model) operate(id string, commit int, run string) (succeeded bool) {
	m.clock++
	m.Now = m.Now.Add(time.Second)
	at := metav1.NewTime(m.Now)
	state := &argocd.OperationState{Phase: "Failed", StartedAt: &at, FinishedAt: &at}
	if state.Operation.Sync.Revision = strconv.Itoa(commit); run != "" {
		state.Operation.Info = []argocd.Info{{Name: "syncdag.io/run", Value: run}}
	}
	if content := m.content(id, commit); content == 0 || m.broken[id] != content {
		state.Phase, m.deployed[id], m.syncedAt[id] = "Succeeded", commit, m.clock
	}
	m.Apps[id].Status.OperationState = state
	m.notice(id)
	return state.Succeeded()
}

// reconcile does what the controller does, and reports whether it started a run.
func (m *model) reconcile() bool {
	verdict := Assess(m.status, m.Facts)
	if len(verdict.Start) == 0 {
		m.status = verdict.Status
		return false
	}
	facts := m.Facts
	facts.Fresh = &argocd.Plan{Apps: m.Layout.Survey(slices.Collect(maps.Keys(verdict.Start))).Apps}
	verdict.Postpone(m.status)
	for id := range facts.Fresh.Apps {
		m.notice(id)
		facts.Fresh.Observe(id, m.Apps[id])
	}
	verdict = Assess(verdict.Status, facts)
	for id := range verdict.Withdraw {
		m.Steps[id] = Step{}
	}
	if len(verdict.Start) > 0 {
		number := m.status.LastRun + 1
		order, plan := verdict.Run(facts, "g", number)
		m.runs[number] = order
		for id, target := range verdict.Start {
			m.Steps[id], m.runOf[id] = Step{Phase: Queued, Target: target, PlanID: plan.ID, Created: m.Now, Takeovers: verdict.Takeovers}, number
		}
	}
	m.status = verdict.Status
	return len(verdict.Start) > 0
}

// advance carries out an app's step, if the engine would.
func (m *model) advance(id string) {
	step := m.Steps[id]
	if step.Phase != Queued {
		return
	}
	defer func() { m.Steps[id] = step }()
	resync := false
	for before := range m.runs[m.runOf[id]].Graph.Ancestors(id) {
		switch theirs := m.Steps[before]; {
		case m.Apps[before] == nil || m.runOf[before] != m.runOf[id]:
			if m.Apps[before] != nil {
				m.Fatalf("%s was left in a run that %s has moved on from", id, before)
			}
		case theirs.active():
			return
		case theirs.Phase != Succeeded:
			step.Phase = Gone
			return
		default:
			resync = resync || slices.Contains(m.Layout.Nodes[id].Needs, before) && m.Apps[before].LastOperation().Run() == step.PlanID
		}
	}
	commit, _ := strconv.Atoi(step.Target.Revisions[0])
	step.Phase = Succeeded
	if step.Target.SyncReason(m.Apps[id], false) == "" && !resync || m.deployed[id] > commit {
		return
	}
	for before := range m.Layout.Graph.Ancestors(id) {
		if m.Apps[before] != nil && m.content(before, m.deployed[before]) < m.content(before, commit) {
			m.Fatalf("%s takes commit %d, which %s has not: %+v", id, commit, before, m.status.Apps)
		}
	}
	if !m.operate(id, commit, step.PlanID) {
		step.Phase = Failed
	}
}

func (m *model) commit(ids graph.Set) {
	m.head++
	for id := range ids {
		m.changes[id] = append(m.changes[id], m.head)
	}
}

// settle lets everything run, and fails if runs keep starting.
func (m *model) settle() {
	for _, id := range m.Layout.Apps {
		m.notice(id)
	}
	for round := range 40 {
		if m.Now = m.Now.Add(time.Hour); m.reconcile() && round > 30 {
			m.Fatalf("runs go on without end: %+v", m.status.Apps)
		}
		for _, id := range m.Layout.Apps {
			m.advance(id)
		}
	}
}

func TestOrderAndConvergenceUnderRandomEvents(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			m := newModel(t, random)
			if m.reconcile() {
				t.Fatal("a healthy cluster had something due")
			}
			pick := func() string { return m.Layout.Apps[random.IntN(len(m.Layout.Apps))] }
			for range 80 {
				switch id := pick(); random.IntN(12) {
				case 0:
					m.commit(graph.SetOf(id, pick()))
					if random.IntN(4) == 0 {
						m.broken[id] = m.head
					}
				case 1, 2:
					m.notice(id)
				case 3:
					m.Now = m.Now.Add(time.Duration(random.IntN(30)) * time.Second)
				case 4: // the Workflow is deleted
					lost := m.runOf[id]
					maps.DeleteFunc(m.Steps, func(other string, _ Step) bool { return m.runOf[other] == lost && seed%2 == 0 })
				case 5, 6, 7:
					m.reconcile()
				default:
					m.advance(id)
				}
			}
			m.settle()
			m.commit(graph.SetOf(slices.Collect(maps.Keys(m.broken))...))
			m.settle()
			m.checkConverged()
		})
	}
}

func (m *model) checkConverged() {
	for _, record := range m.status.Apps {
		id := record.Name
		if record.State != v1alpha1.StateReleased || m.content(id, m.deployed[id]) != m.content(id, m.head) {
			m.Errorf("%s did not converge: %+v", id, record)
		}
		for _, need := range m.Layout.Nodes[id].Needs {
			if m.syncedAt[need] > m.syncedAt[id] {
				m.Errorf("%s is still owed a resync after %s", id, need)
			}
		}
	}
	if again := Assess(m.status, m.Facts); !reflect.DeepEqual(again.Status, m.status) || !again.Wake.IsZero() {
		m.Error("an idle graph would be written again")
	}
}
