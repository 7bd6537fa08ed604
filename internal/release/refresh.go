package release

import (
	"maps"
	"slices"
	"time"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Memory is what one round leaves to the next beside the status. Losing it costs only time.
type Memory struct {
	refreshes []refresh
	lastID    int
	// fruitless is the cause of a refresh that started nothing, and fruitlessAt is when.
	fruitless   string
	fruitlessAt time.Time
	rechecks    rechecks
	// cleared holds the ticket of each app whose step may be about to sync.
	cleared map[string]Ticket
}

// refresh is a plan in the making. It is made in the background, so that a slow repository holds up only the apps that need it.
type refresh struct {
	id int
	// scope are the apps that it refreshes and may still start.
	scope graph.Set
	// cause identifies the due apps that it was begun for, and request the request.
	cause, request string
	result         *Plan
}

// Planned returns the memory with the result of a BeginRefresh.
func (m Memory) Planned(id int, plan *Plan) Memory {
	m.rechecks.underWay = m.rechecks.underWay && id != recheckID
	m.refreshes = slices.Clone(m.refreshes)
	for i := range m.refreshes {
		if m.refreshes[i].id == id {
			m.refreshes[i].result = plan
		}
	}
	return m
}

// takePlanned returns a refresh that has its result, if there is one, and the memory without it.
func (m Memory) takePlanned() (*refresh, Memory) {
	i := slices.IndexFunc(m.refreshes, func(r refresh) bool { return r.result != nil })
	if i < 0 {
		return nil, m
	}
	planned := m.refreshes[i]
	m.refreshes = slices.Delete(slices.Clone(m.refreshes), i, i+1)
	return &planned, m
}

func (r *refresh) plan() *Plan {
	plan := &Plan{Apps: maps.Clone(r.result.Apps)}
	maps.DeleteFunc(plan.Apps, func(id string, _ Target) bool { return !r.scope[id] })
	return plan
}

// after keeps other refreshes, which may have seen older commits, from starting a run's apps again.
func (m Memory) after(planned *refresh, submit *Submit, now time.Time) Memory {
	if submit == nil {
		m.fruitless, m.fruitlessAt = planned.cause, now
		return m
	}
	m.refreshes = slices.Clone(m.refreshes)
	for i := range m.refreshes {
		m.refreshes[i].scope = maps.Clone(m.refreshes[i].scope)
		maps.DeleteFunc(m.refreshes[i].scope, func(id string, _ bool) bool { return submit.Plan.Apps[id].Ancestry != "" })
	}
	return m
}

// fruitlessPause keeps due apps that no plan can start from being refreshed in a loop.
const fruitlessPause = 5 * time.Second

// beginRefresh asks for a plan for the apps that could start or be pruned, unless one is being made. It also says when to try again, if not now.
func (r *round) beginRefresh() ([]Effect, Memory, time.Time) {
	memory, request := r.Memory, ""
	if r.request != nil && !r.request.Resume {
		request = r.request.ID
	}
	apps := slices.DeleteFunc(append(r.starting(), r.pruneWitnesses()...), func(id string) bool {
		return slices.ContainsFunc(memory.refreshes, func(other refresh) bool { return other.scope[id] && (request == "" || other.request == request) })
	})
	if len(apps) == 0 {
		return nil, memory, time.Time{}
	}
	cause := argoapi.Hash(slices.Concat([]string{request}, apps, r.starting())...)
	if again := memory.fruitlessAt.Add(fruitlessPause); cause == memory.fruitless && again.After(r.now) {
		return nil, memory, again
	}
	survey := r.Layout.Survey(apps)
	memory.lastID++
	memory.refreshes = append(slices.Clone(memory.refreshes), refresh{memory.lastID, graph.SetOf(slices.Collect(maps.Keys(survey.Apps))...), cause, request, nil})
	return []Effect{BeginRefresh{memory.lastID, survey}}, memory, time.Time{}
}

// starting are the apps of the next run. An approved one goes first and alone, as its revision is not the plan's.
func (r *round) starting() []string {
	apps := slices.DeleteFunc(slices.Clone(r.Layout.Apps), func(id string) bool { return !r.judgements[id].starts })
	if i := slices.IndexFunc(apps, func(id string) bool { return r.judgements[id].target.Approved != "" }); i >= 0 {
		return apps[i : i+1]
	}
	return apps
}
