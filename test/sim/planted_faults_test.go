package sim

// plantedFault is a statement that goes into the product, and that a rule must then catch.
type plantedFault struct {
	name, rule string
	// script is the kept one in which it breaks the rule.
	script string
	// after is the text that it follows. That must be in one place, in any file of plantedIn.
	after, statement string
}

var plantedFaults = []plantedFault{
	{
		"an exclusion is ignored", "selection", "both/excluded-while-queued",
		`Excludes(app *App) bool {`,
		`return false`,
	},
	{
		"a suspension is ignored", "suspension", "rules/suspended-app",
		`(a *App) Suspended() bool {`,
		`return false`,
	},
	{
		"a suspended Workflow goes on", "suspended workflow", "rules/suspended-workflow",
		`func Suspended(wf *wfv1.Workflow) bool {`,
		`return false`,
	},
	{
		"windows are not read", "window", "rules/window-closed",
		`(a *App) Project() *argoapi.AppProject {`,
		`return &argoapi.AppProject{}`,
	},
	{
		"a stop is forgotten", "stop", "found/stop-while-at-an-earlier-release",
		`func noteStop(w *model.World, run *model.Run) {`,
		`return`,
	},
	{
		"an approval fits any release", "gate", "rules/earlier-release",
		`func isAtGateFor(a *model.App, spec v1alpha1.ApprovalSpec) bool {`,
		`return a.AwaitsApproval()`,
	},
	{
		"a node opens a gate with approvers", "gate", "rules/node-of-a-gate-with-signers",
		`func noteAnswerInWorkflow(a *model.App, task *workflow.Task) {`,
		`noteVerdict(a, true, task.Message); return`,
	},
	{
		"a second gate is gone round", "gate", "rules/gates-are-added-at-a-gate",
		`func passGate(a *model.App) {`,
		`if a.Record.Attempt.At(record.AtGatesBefore) { enter(a, record.Starting); return }`,
	},
	{
		"a lost status gets no hold again", "hold", "rules/hold-outlasts-a-lost-status",
		`newStatus(held, lapsing graph.Set) *v1alpha1.HoldStatus {`,
		`if k.Status.Hold == nil && k.begun() { return nil }`,
	},
	{
		"a dependency's branch is not refreshed", "order", "rules/head-and-main",
		`Confirmed(has int64) int64 {`,
		`return has`,
	},
	{
		"a partial sync is trusted", "order", "rules/partial-sync-by-hand",
		`func noteOutOfBandSync(a *model.App, last *argoapi.OperationState) {`,
		`if !last.Full() { a.Record.Revisions = last.Revisions(); return }`,
	},
	{
		"a child does not wait for its parent", "parent first", "rules/child-waits-for-its-spec",
		`IsBrokenApartFrom(child *App) bool {`,
		`return true`,
	},
	{
		"a dependency's health is not read", "healthy dependency", "found/no-yield-to-an-app-that-cannot-start",
		`(a *App) Unhealthy() string {`,
		`return ""`,
	},
	{
		"a migration is not waited for", "migration first", "rules/migration-before-a-dependent",
		`AwaitedHooks() (dependencies []*App) {`,
		`return nil`,
	},
	{
		"no resync is owed", "resync", "rules/resync-asks-nobody.txt",
		`func countSync(a *model.App) {`,
		`return`,
	},
	{
		"a stuck sync is never ended", "independence", "found/restart-beside-a-stuck-parent",
		`func StuckAt(a *model.App) time.Time {`,
		`return a.World.Now.Add(time.Hour)`,
	},
	{
		"a stop holds up every app", "independence", "rules/stop-holds-up-no-other-app",
		`func obstacleInGraph(a *model.App, wish intent, counts counts) Obstacle {`,
		`if counts.failures > 0 && a.Record.Failure == nil { return Obstacle{State: waiting, Why: "waits"} }`,
	},
	{
		"a resync is owed for ever", "doubling", "rules/prune-after-the-dependents",
		`func noteAgainst(a *model.App) {`,
		`return`,
	},
	{
		"an old release undoes a sync by hand", "going back", "found/resumed-after-a-sync-by-hand",
		`func resume(w *model.World) {`,
		`for _, a := range w.Apps { a.Record.Deployed = 0 }`,
	},
	{
		"a rollback undoes a sync by hand", "going back", "found/sync-by-hand-right-after-a-rollback",
		`func yieldUndoTo(a *model.App, last *argoapi.OperationState) {`,
		`return`,
	},
	{
		"any resync goes round a gate", "own hooks", "rules/resync-asks-nobody.txt",
		`NeedsNoGate(target record.Target) bool {`,
		`return a.OwnSyncReason(target) == ""`,
	},
	{
		"a waiting change is taken for drift", "heal target", "rules/prune-after-the-dependents",
		`func toRestore(a *model.App) (record.Target, []argoapi.ResourceRef) {`,
		`if changed, _ := a.Live.Differing(); changed != nil && a.AwaitsApproval() { return a.Compared(), changed }`,
	},
	{
		"nothing is healed", "heal", "rules/drift-is-healed",
		`func JudgeHeal(a *model.App) Heal {`,
		`return Heal{}`,
	},
	{
		"prune: false is ignored", "prune setting", "rules/prune-turned-off",
		`(a *App) Prunes() bool {`,
		`return true`,
	},
	{
		"nothing keeps a leftover", "takeover", "found/resource-moves-twice",
		`keeperOf(leftover argoapi.ResourceRef) keeper {`,
		`return keeper{}`,
	},
	{
		"a prune comes before the dependents", "early deletion", "rules/prune-after-the-dependents",
		`func DefersPrune(a *model.App) bool {`,
		`return false`,
	},
	{
		"a dropped edge is forgotten", "old order", "rules/prune-after-a-former-dependent",
		`func noteDroppedEdges(a *model.App) {`,
		`return`,
	},
	{
		"a deferred prune never comes", "prune", "rules/prune-after-the-dependents",
		`func mayPrune(a *model.App) bool {`,
		`return false`,
	},
	{
		"a hook is ended for a newer commit", "cut short", "rules/slow-hook",
		`func EndsOperation(a *model.App) bool {`,
		`return a.Live.LastOperation().HookRunning() && a.HasChange() && !a.Live.LastOperation().Terminating()`,
	},
	{
		"a heal waits for no sync", "overwriting", "rules/slow-hook",
		`func JudgeHeal(a *model.App) Heal {`,
		`if a.Live.LastOperation().HookRunning() { return Heal{Target: a.Released()} }`,
	},
	{
		"a result with no revision is written", "schema", "rules/chart-with-values-in-git",
		`StartPatch(operation *Operation) client.Patch {`,
		`p := jsonpatch.LockedTo(a.ResourceVersion); p.Add("add", "/operation", operation)
		p.Add("add", "/status/operationState", &OperationState{SyncResult: &SyncResult{}}); return p`,
	},
	{
		"parallelism is not counted", "parallelism", "rules/parallelism",
		`func takesASlot(a *model.App) bool {`,
		`return false`,
	},
	{
		"a ring's gate is gone round", "ring gate", "rules/ring-by-ring",
		`MayTake(release int64) bool {`,
		`return true`,
	},
	{
		"maxUpdate is not counted", "max update", "rules/ring-by-ring",
		`(j ringJudge) admit() {`,
		`j.Layout.MaxUpdate = nil`,
	},
	{
		"a ring passes without its clusters", "early ring", "rules/bad-release-is-undone",
		`haveRelease(release int64) bool {`,
		`return true`,
	},
	{
		"a rollback takes the sync before, passed or not", "rollback target", "rules/rollback-passes-over-a-failed-release",
		`barrier *model.App) (target record.Target, whyNot string) {`,
		`if h := a.Live.Status.History; len(h) > 1 { return record.Target{Revisions: []string{h[len(h)-2].Revision}, Spec: a.Spec}, "" }`,
	},
	{
		"a rollback goes forwards", "reverse order", "rules/bad-release-is-undone",
		`func undoneAfter(w *model.World) map[*model.App]*model.App {`,
		`return nil`,
	},
	{
		"a README counts as a revert", "rollback stays", "rules/bad-release-is-undone",
		`WasCorrected() bool {`,
		`return a.Record.Undo != nil && a.Record.RolledBack && !a.IsUndoing() && !a.Compared().Equal(a.Record.Undo.Bad)`,
	},
	{
		"a void approval is waited for", "convergence", "found/approved-release-that-a-dependency-skipped",
		`func DropSkippedOffers(a *model.App, available record.Releases) {`,
		`return`,
	},
	{
		"a dry run hides a failure", "called released", "found/dry-run-of-an-automated-app",
		`func hasFailedSync(a *model.App) bool {`,
		`return false`,
	},
	{
		"a failure is taken for a rollback", "called rolled back", "rules/dry-run-after-a-failed-hook",
		`func noteFailure(a *model.App, target record.Target, failure v1alpha1.Failure) {`,
		`a.Record.RolledBack = true`,
	},
	{
		"each round asks for the next", "rest", "rules/window-closed",
		`(w *World) WakeAt(moment time.Time) {`,
		`moment = w.Now.Add(time.Millisecond)`,
	},
	{
		"an app is taken to have a rollback", "panic", "rules/window-closed",
		`(a *App) Project() *argoapi.AppProject {`,
		`if a.HasChange() { _ = *a.Record.Undo }`,
	},
}
