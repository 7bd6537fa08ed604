package sim

// plantedFault is a statement that goes into the product, and that a rule must then catch.
type plantedFault struct {
	name, rule string
	// script is the kept one in which it breaks the rule.
	script string
	// function is a part of the first line of the one that the statement begins. It must be in one place, in any file of plantedIn.
	function, statement string
}

var plantedFaults = []plantedFault{
	{
		"an exclusion is ignored", "selection", "both/excluded-while-queued", `) Excludes(`,
		`return false`,
	},
	{
		"a suspension is ignored", "suspension", "rules/suspended-app", `App) Suspended(`,
		`return false`,
	},
	{
		"a suspended Workflow goes on", "suspended workflow", "rules/suspended-workflow", `func halted(`,
		`return guard.Block{}`,
	},
	{
		"windows are not read", "window", "rules/window-closed", `App) Project(`,
		`return &argoapi.AppProject{}`,
	},
	{
		"a stop is forgotten", "stop", "found/sync-seen-only-after-a-stop", `func stop(w`,
		`return`,
	},
	{
		"an approval fits any release", "gate", "rules/earlier-release", `func isAtGateFor(`,
		`return a.AwaitsApproval()`,
	},
	{
		"a node opens a gate with approvers", "gate", "rules/node-of-a-gate-with-signers", `func noteAnswerInWorkflow(`,
		`noteVerdict(a, true, task.Message); return`,
	},
	{
		"a second gate is gone round", "gate", "rules/gates-are-added-at-a-gate", `func passGate(`,
		`if a.Record.Attempt.At(record.AtGatesBefore) { attempts.Enter(a, record.Starting); return }`,
	},
	{
		"a lost status gets no hold again", "hold", "rules/hold-outlasts-a-lost-status", `) newStatus(`,
		`if k.Status.Hold == nil && k.begun() { return nil }`,
	},
	{
		"a lost gate is not carried", "carried gate", "rules/rename-in-a-set", `func carry(`,
		`return`,
	},
	{
		"only a known successor carries gates", "carried gate", "rules/rename-with-no-known-successor", `func maySucceed(`,
		`return false`,
	},
	{
		"a resource leaves its gates behind", "owner's gate", "rules/resource-leaves-a-gate-through-it", `func carryGatesOfOwners(`,
		`return`,
	},
	{
		"a cluster takes its former ring's values along", "former ring", "rules/prod-cluster-becomes-a-canary", `) VoidSpecs(`,
		`return`,
	},
	{
		"a failure leaves with its app", "bar", "rules/failed-canary-is-removed", `) LeavesOpen(`,
		`return ""`,
	},
	{
		"an empty ring passes all", "bar", "rules/only-canary-is-relabelled", `func emptiedRings(`,
		`return nil`,
	},
	{
		"each app that leaves bars others", "needless bar", "rules/plain-moves-need-no-step", `) LeavesOpen(`,
		`return LeftUnfinished`,
	},
	{
		"a deletion asks nobody", "gated deletion", "rules/gated-app-is-dropped", `func AddDeletions(`,
		`return`,
	},
	{
		"the AppGraph is applied with the rest of its app", "rules first", "rules/gate-comes-with-its-commit", `World) Manager(`,
		`return nil`,
	},
	{
		"a rename ends a rollback", "rollback stays", "rules/rename-while-rolled-back", `Record) Succeed(`,
		`return`,
	},
	{
		"a dependency's branch is not refreshed", "order", "rules/head-and-main", `) Confirmed(`,
		`return has`,
	},
	{
		"a partial sync is trusted", "order", "rules/partial-sync-by-hand", `func noteOutOfBandSync(`,
		`if !last.Full() { a.Record.Revisions = last.Revisions(); return }`,
	},
	{
		"a child does not wait for its parent", "parent first", "rules/child-waits-for-its-spec", `) IsBrokenApartFrom(`,
		`return true`,
	},
	{
		"a dependency's health is not read", "healthy dependency", "found/no-yield-to-an-app-that-cannot-start", `App) Unhealthy(`,
		`return ""`,
	},
	{
		"a migration is not waited for", "migration first", "rules/migration-before-a-dependent", `) AwaitedHooks(`,
		`return nil`,
	},
	{
		"no resync is owed", "resync", "rules/resync-asks-nobody.txt", `func countSync(`,
		`return`,
	},
	{
		"a stuck sync is never ended", "independence", "found/restart-beside-a-stuck-parent", `func StuckAt(`,
		`return a.World.Now.Add(time.Hour)`,
	},
	{
		"a stop holds up every app", "independence", "rules/stop-holds-up-no-other-app", `(g Guard) inGraph(`,
		`if g.failures > 0 && a.Record.Failure == nil { return NotHeld.With() }`,
	},
	{
		"a resync is owed for ever", "doubling", "rules/prune-after-the-dependents", `func noteAgainst(`,
		`return`,
	},
	{
		"an old release undoes a sync by hand", "going back", "found/resumed-after-a-sync-by-hand", `func resume(`,
		`for _, a := range w.Apps { a.Record.Deployed = 0 }`,
	},
	{
		"a rollback undoes a sync by hand", "going back", "found/sync-by-hand-right-after-a-rollback", `func yieldUndoTo(`,
		`return`,
	},
	{
		"any resync goes round a gate", "own hooks", "rules/resync-asks-nobody.txt", `) NeedsNoGate(`,
		`return !a.NeedsOwnSync(target)`,
	},
	{
		"a waiting change is taken for drift", "heal target", "rules/prune-after-the-dependents", `func toRestore(`,
		`if changed, _ := a.Live.Differing(); changed != nil && a.AwaitsApproval() { return a.Compared(), changed }`,
	},
	{
		"the waiting commit is probed", "probe target", "rules/drift-is-healed-at-a-gate", `) ProbeTarget(`,
		`if a.AwaitsApproval() { return a.Compared() }`,
	},
	{
		"nothing is healed", "heal", "rules/drift-is-healed", `func JudgeHeal(`,
		`return Heal{}`,
	},
	{
		"prune: false is ignored", "prune setting", "rules/prune-turned-off", `App) Prunes(`,
		`return true`,
	},
	{
		"nothing keeps a leftover", "takeover", "found/resource-moves-twice", `) blockerOf(`,
		`return blocker{}`,
	},
	{
		"a prune comes before the dependents", "early deletion", "rules/prune-after-the-dependents", `func IsDeferred(`,
		`return false`,
	},
	{
		"a dropped edge is forgotten", "old order", "rules/prune-after-a-former-dependent", `func noteDroppedEdges(`,
		`return`,
	},
	{
		"a deferred prune never comes", "prune", "rules/prune-after-the-dependents", `func mayPrune(`,
		`return false`,
	},
	{
		"a hook is ended for a newer commit", "cut short", "rules/slow-hook", `func EndsOperation(`,
		`return a.Live.LastOperation().HookRunning() && a.HasChange() && !a.Live.LastOperation().Terminating()`,
	},
	{
		"a heal waits for no sync", "overwriting", "rules/slow-hook", `func JudgeHeal(`,
		`if a.Live.LastOperation().HookRunning() { return Heal{Target: a.Record.Released()} }`,
	},
	{
		"a result with no revision is written", "schema", "rules/chart-with-values-in-git", `) StartPatch(`,
		`p := jsonpatch.LockedTo(a.ResourceVersion); p.Add("add", "/operation", operation)
		p.Add("add", "/status/operationState", &OperationState{SyncResult: &SyncResult{}}); return p`,
	},
	{
		"parallelism is not counted", "parallelism", "rules/parallelism", `func takesASlot(`,
		`return false`,
	},
	{
		"a ring's gate is gone round", "ring gate", "rules/ring-by-ring", `) MayTake(`,
		`return true`,
	},
	{
		"maxUpdate is not counted", "max update", "rules/ring-by-ring", `judge) admit(`,
		`j.Layout.MaxUpdate = nil`,
	},
	{
		"a cluster is not probed after its turn", "cut off", "rules/release-cuts-its-cluster-off", `func noteSyncs(`,
		`return`,
	},
	{
		"a ring passes without its clusters", "early ring", "rules/bad-release-is-undone", `) haveRelease(`,
		`return true`,
	},
	{
		"a rollback takes the sync before, passed or not", "rollback target", "rules/rollback-passes-over-a-failed-release", `func targetAt(a *model.App, replaced`,
		`if h := a.Live.Status.History; len(h) > 1 { return record.Target{Revisions: []string{h[len(h)-2].Revision}, Spec: a.Spec} }`,
	},
	{
		"a rollback goes forwards", "reverse order", "rules/bad-release-is-undone", `func undoneAfter(`,
		`return nil`,
	},
	{
		"a README counts as a revert", "rollback stays", "rules/bad-release-is-undone", `) WasCorrected(`,
		`return a.Record.Undo != nil && a.Record.RolledBack && !a.IsUndoing() && !a.Compared().Equal(a.Record.Undo.Bad)`,
	},
	{
		"a resync counts as a change", "needless rollback", "rules/rollback-leaves-a-resynced-app", `Record) PastWith(`,
		`r.Untouched = false`,
	},
	{
		"a ring is rolled back all at once", "rollback's pace", "rules/rollback-by-max-update", `func paceRollbacks(`,
		`return`,
	},
	{
		"what has moved counts as added", "rollback's prune", "rules/rollback-keeps-what-has-moved", `Record) TakeOver(`,
		`return`,
	},
	{
		"a rollback never begins", "rollback happens", "rules/rollback-by-max-update", `func undoAttempt(`,
		`return nil`,
	},
	{
		"what an app had is forgotten", "rollback happens", "rules/rollback-passes-over-a-failed-release", `Record) KeepPast(`,
		`return`,
	},
	{
		"a void approval is waited for", "convergence", "found/approved-release-that-a-dependency-skipped", `func DropSkippedOffers(`,
		`return`,
	},
	{
		"a dry run hides a failure", "called released", "found/dry-run-of-an-automated-app", `) HasFailedSync(`,
		`return false`,
	},
	{
		"a failure is taken for a rollback", "called rolled back", "rules/dry-run-after-a-failed-hook", `Record) Fail(`,
		`r.RolledBack = true`,
	},
	{
		"each round asks for the next", "rest", "rules/window-closed", `World) WakeAt(`,
		`moment = w.Now.Add(time.Millisecond)`,
	},
	{
		"an app is taken to have a rollback", "panic", "rules/window-closed", `App) Project(`,
		`if a.HasChange() { _ = *a.Record.Undo }`,
	},
}
