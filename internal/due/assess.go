package due

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/graph"
)

// Verdict is what an assessment found.
type Verdict struct {
	// Status has the new records.
	Status v1alpha1.AppGraphStatus
	// Start holds the apps that may go into a run now, each with its Action and
	// Force, and with the rest of its target where the facts have a Fresh plan.
	Start map[string]argocd.Target
	// Syncing are those of Start for which a full sync is expected.
	Syncing graph.Set
	// Withdraw are the apps whose unfinished steps must give way, with the reason.
	Withdraw map[string]string
	// Takeovers is the number to give the new run.
	Takeovers int
	// Wake is when time alone may change the verdict. It is zero for never.
	Wake time.Time
}

// flow is what a node passes on to those after it.
type flow struct {
	// blocker is an app at or before the node that has something pending and will not start.
	blocker string
	// starting means that an app at or before the node will start.
	starting bool
	// stale means that an app at or before the node is missing from the fresh plan.
	stale bool
}

type assessment struct {
	Facts
	status    *v1alpha1.AppGraphStatus
	verdict   *Verdict
	records   map[string]*v1alpha1.AppStatus
	firstLook bool
	requested graph.Set
	syncing   graph.Set
	flows     map[string]flow
	// protector is, for each node, the protected step at or after it whose protection lasts longest.
	protector map[string]string
	newestApp time.Time
	failures  int
}

// Assess brings the records up to date and finds what may start. It does not change previous.
func Assess(previous v1alpha1.AppGraphStatus, facts Facts) Verdict {
	verdict := Verdict{Status: previous, Start: map[string]argocd.Target{}, Syncing: graph.Set{}, Withdraw: map[string]string{}}
	a := &assessment{
		Facts: facts, status: &verdict.Status, verdict: &verdict, syncing: verdict.Syncing,
		records: make(map[string]*v1alpha1.AppStatus, len(facts.Layout.Apps)), flows: make(map[string]flow, len(facts.Layout.sorted)),
		firstLook: len(previous.Apps) == 0,
	}
	a.status.Apps = make([]v1alpha1.AppStatus, len(a.Layout.Apps))
	for i, id := range a.Layout.Apps {
		a.records[id] = &a.status.Apps[i]
	}
	for _, record := range previous.Apps {
		if kept := a.records[record.Name]; kept != nil {
			*kept = record
		}
	}
	if !previous.HashesNulls {
		a.addNullsToHashes()
	}
	if request := a.Request; request != nil {
		if a.requested = graph.SetOf(request.Apps...); len(request.Apps) == 0 {
			a.requested = graph.SetOf(a.Layout.Apps...)
		}
	}
	for _, id := range a.Layout.sorted {
		if a.records[id] != nil {
			a.subject(id).observe()
		}
	}
	a.findProtectors()
	for _, id := range a.Layout.sorted {
		a.flows[id] = a.judge(id)
	}
	return verdict
}

func (a *assessment) subject(id string) subject {
	return subject{a, a.Layout.Nodes[id], a.Apps[id], a.records[id]}
}

func (s subject) observe() {
	recreated := s.record.Operation != "" && s.app.NeverSynced() && s.record.Run == 0 && s.app.Status.Sync.Status != argocd.Synced
	if s.record.Name == "" || recreated {
		s.adopt()
	}
	s.noteOperation()
	s.noteStep()
	s.notePlanError()
	if s.requested[s.node.ID] && s.Request.Resume {
		s.record.RolledBack, s.record.OffTarget = false, false
	}
	if s.record.Failure != nil {
		s.failures++
	}
	if created := s.app.CreationTimestamp.Time; created.After(s.newestApp) {
		s.newestApp = created
	}
}

func (a *assessment) fresh(id string) (argocd.Target, bool) {
	if a.Fresh == nil {
		return argocd.Target{}, false
	}
	target, surveyed := a.Fresh.Apps[id]
	return target, surveyed
}

// until reports whether the moment is still to come, and if so asks to be woken then.
func (a *assessment) until(moment time.Time) bool {
	if !moment.After(a.Now) {
		return false
	}
	if a.verdict.Wake.IsZero() || moment.Before(a.verdict.Wake) {
		a.verdict.Wake = moment
	}
	return true
}

func (a *assessment) findProtectors() {
	a.protector = map[string]string{}
	longer := func(id, candidate string) {
		if known := a.protector[id]; known == "" || a.Steps[candidate].protectedUntil().After(a.Steps[known].protectedUntil()) {
			a.protector[id] = candidate
		}
	}
	for _, id := range slices.Backward(a.Layout.sorted) {
		if record := a.records[id]; record != nil && record.Run != 0 && a.Steps[id].protectedUntil().After(a.Now) {
			longer(id, id)
		}
		if protector := a.protector[id]; protector != "" {
			for _, from := range a.Layout.before[id] {
				longer(from, protector)
			}
		}
	}
}

func (a *assessment) judge(id string) flow {
	var in flow
	for _, from := range a.Layout.before[id] {
		above := a.flows[from]
		in = flow{cmp.Or(in.blocker, above.blocker), in.starting || above.starting, in.stale || above.stale}
	}
	node := a.Layout.Nodes[id]
	if node.Join != "" {
		if node.Fault != nil {
			in.blocker = node.Fault.Apps[0]
		}
		return in
	}
	if a.Fresh != nil {
		target, surveyed := a.fresh(id)
		in.stale = in.stale || !surveyed || target.Error != "" || a.Apps[id] != nil && target.Spec != a.Apps[id].SpecHash() ||
			slices.ContainsFunc(a.Layout.Lineage(id), func(parent string) bool {
				target, surveyed := a.fresh(parent)
				return !surveyed || target.Error != ""
			})
	}
	if node.External {
		if a.notReady(id) != "" {
			in.blocker = id
		}
		return in
	}
	out := a.subject(id).judge(in)
	if node.PendingSet != "" {
		out.blocker = cmp.Or(out.blocker, id)
	}
	return out
}
