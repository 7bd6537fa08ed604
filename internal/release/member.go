package release

import (
	"slices"
	"strconv"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// member is one selected app in a round. The methods here only answer questions.
type member struct {
	*round
	id     string
	node   *ordering.Node
	app    *argoapi.Application
	record *v1alpha1.AppStatus
}

func (r *round) member(id string) member {
	return member{r, id, r.Layout.Nodes[id], r.Apps[id], r.records[id]}
}

func (m member) phase() phase { return phaseOf(m.record) }

// run is the one that holds the app. A run that is lost has no parts.
func (m member) run() *Run {
	if run := m.Runs[m.record.Run]; run != nil {
		return run
	}
	return &Run{}
}

func (m member) part() Part { return m.run().Parts[m.id] }

// begun reports whether it is too late to keep the app's part from syncing it.
func (m member) begun() bool {
	last := m.app.LastOperation()
	return last.Ours() && last.Run() == m.run().PlanID || m.aboutToSync() || m.part().Phase == AtGateAfter
}

// aboutToSync reports a step that has been cleared, and whose sync the app has yet to show.
func (m member) aboutToSync() bool {
	target := m.part().Target
	valid := target.Cleared.Version == m.app.ResourceVersion && m.now.Before(time.UnixMilli(target.Cleared.At).Add(ticketLasts))
	return m.part().Phase == Syncing && target.Ticket == target.Cleared && valid
}

func (m member) askedFor() bool { return m.asked[m.id] && !m.request.Resume }

func (m member) askedToRollBack() bool { return m.askedFor() && m.request.Revisions != nil }

func (m member) askedToIgnoreDependencies() bool { return m.askedFor() && m.request.IgnoreDependencies }

func (m member) suspended() bool {
	return m.phase() == rolledBack || m.rules.Names(m.spec().SuspendedApps, m.id)
}

// syncedByOthers reports an app that auto-sync or RollingSync syncs, and that we only wait for.
func (m member) syncedByOthers() bool {
	return m.node.Rolled || argoapi.RunsAhead(m.app, m.Project(m.app))
}

func (m member) prunes() bool { return m.app.Prunes(m.node.Policy.Prune) }

func (m member) ready() bool { return m.app.NotReady(Accepts(m.node)) == "" }

func (m member) closedWindow() string {
	if project := m.Project(m.app); project != nil {
		return project.Closed(m.app, m.now)
	}
	return ""
}

// isAt reports whether Argo CD last compared the app with these revisions and this spec.
func (m member) isAt(revisions []string, spec string) bool {
	return m.app.StatusIsCurrent() && spec == m.app.SpecHash() && slices.Equal(revisions, m.app.Revisions())
}

// newestDependencySync is the number of the last sync among the app's depends-on dependencies.
func (m member) newestDependencySync() (newest int64) {
	for _, id := range m.node.Needs {
		if record := m.records[id]; record != nil {
			newest = max(newest, record.Sync)
		}
	}
	return newest
}

// attempt identifies what a release tries, so that the same is not tried again.
func (m member) attempt(revisions []string, spec string) string {
	return argoapi.Hash(append([]string{spec, strconv.FormatInt(m.newestDependencySync(), 10)}, revisions...)...)
}

// nextAttempt is the attempt that a release would make now.
func (m member) nextAttempt() string { return m.attempt(m.app.Revisions(), m.app.SpecHash()) }
