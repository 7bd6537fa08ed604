package sim

import "slices"

// wayOutPromise: the way out of a gate is through it. These rules follow the workload, whatever its Application is called.
var wayOutPromise = promise{"way out", []*rule{
	{"carried gate", []excuse{inBlindSpot}, (*truth).judgeCarriedGates},
	{"owner's gate", []excuse{inBlindSpot, movedApp}, (*truth).judgeOwnersGates},
	{"former ring", nil, (*truth).judgeFormerRing},
	barRule,
	needlessBarRule,
	{"gated deletion", []excuse{inBlindSpot, betweenNames}, (*truth).judgeDeletedWorkloads},
	{"rules first", nil, (*truth).judgeCommittedGates},
}}

// barRule: what leaves with a verdict keeps later apps waiting. So it is also judged by a wait, when a bar ends.
var barRule = &rule{"bar", []excuse{lostRecord, orphan}, inOrder((*truth).judgeBars)}

// needlessBarRule: a plain rename or removal needs no further step.
var needlessBarRule = &rule{name: "needless bar"}

// movedApp is one whose Application has been renamed, relabelled or removed. It may be synced once more, and ask once more.
const movedApp excuse = "moved app"

func (t *truth) judgeCarriedGates(m moment, s syncStart) verdict {
	if !t.app(s.app).carries {
		return notJudged
	}
	return t.judgeAnswers(m, s, m.app(s.app).Before)
}

// judgeOwnersGates: a resource leaves a gated app only by an approval.
func (t *truth) judgeOwnersGates(m moment, s syncStart) (v verdict) {
	for _, name := range s.takesFrom {
		if owner := m.app(name); owner.Before.has("approve") && owner.exists && !owner.excluded {
			v = worse(v, t.judgeAnswers(m, s, "approve").
				unless(!t.hasNoticed(t.app(name).gainedExtraAt), inBlindSpot).
				unless(owner.moved, movedApp))
		}
	}
	return v
}

// judgeFormerRing: a change that its ring had yet to approve reaches a cluster that has left it only by an approval, and with its new values.
func (t *truth) judgeFormerRing(m moment, s syncStart) verdict {
	app := m.app(s.app)
	i := slices.IndexFunc(t.script.Rings, func(ring Ring) bool { return ring.Name == app.formerRing })
	if i < 0 || s.kind != release || s.wish.forced {
		return notJudged
	}
	former := t.script.Rings[i]
	if v := t.judgeRingGate(m, s, former); !v.fails() || s.folder == app.formerFolder {
		return v
	}
	if present := t.script.Rings[t.ringIndex(app)]; present.Before.has("approve") {
		return notJudged
	}
	return t.judgeAnswers(m, s, "approve")
}

func (t *truth) judgeBars(m moment, s syncStart, push int) (v verdict) {
	for _, b := range t.bars {
		if slices.Contains(b.later, s.app) && s.content != m.app(s.app).content {
			v = worse(v, brokenIf(push > b.passed, "%s has left without passing that", b.name).unless(b.isForgotten, lostRecord))
		}
	}
	return v
}

func (t *truth) judgeDeletedWorkloads(m moment, s syncStart) (v verdict) {
	for _, name := range s.deletesWorkloads {
		app := m.app(name)
		if needed := app.Before.count("approve"); needed > 0 && !app.excluded {
			v = worse(v, brokenIf(app.deletionApprovals < needed, "that deletes %s, which nobody has approved", name).
				unless(app.owner != app.application && app.gatedSince.After(app.madeAt), betweenNames))
		}
	}
	return v
}

// judgeCommittedGates: a gate in git binds the commit that adds it. A hotfix waits for no other app, and so passes only the gates that are in force.
func (t *truth) judgeCommittedGates(m moment, s syncStart) verdict {
	app, applier := m.app(s.app), t.script.applier()
	committed := (*t.git)[s.commit].gates[s.app]
	isInForce := committed == (*t.git)[t.git.last()].gates[s.app] && committed.commit > app.overruledUpTo
	if !isInForce || s.wish.forced || app.moved || s.app == applier || !t.appliesRulesFirst(m, m.app(applier), app) {
		return notJudged
	}
	return t.judgeAnswers(m, s, committed.before)
}

// appliesRulesFirst is false where the old rules may hold meanwhile.
func (t *truth) appliesRulesFirst(m moment, applier, app *appTruth) bool {
	hasGates := func(name string) bool { return m.app(name).Before != "" || m.app(name).Gate != "" }
	isBehindAGate := applier.Before != "" || applier.Ring != "" || slices.ContainsFunc(m.ancestors(applier.Name), hasGates)
	isSetAside := func(then moment) bool {
		was := then.app(applier.Name)
		return !was.exists || was.excluded || was.suspended || was.closed || was.mayBeRolledBack()
	}
	isOneBranch := applier.Repository == app.Repository
	return isOneBranch && !isBehindAGate && !applier.Auto && !slices.ContainsFunc(t.recent(), isSetAside)
}
