package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var plantsFaults = flag.Bool("planted", false, "show that the checkers catch planted faults")

// plantedFault is one that syncdag has had. It is a statement at the start of a function of internal/release.
type plantedFault struct {
	file, function, statement string
	// script is the kept one in which it breaks the rule.
	script, rule string
}

var plantedFaults = map[string]plantedFault{
	"a dependency's branch is not refreshed": {"model/app.go", "Confirmed", "return has", "rules/head-and-main", "order"},
	"a partial sync is trusted":              {"observe/foreign.go", "noteForeignSyncBegan", "if !last.Full() { a.Record.Revisions = last.Revisions(); return }", "rules/partial-sync-by-hand", "order"},
	"a dry run hides a failure":              {"observe/verify.go", "hasFailedSync", "return false", "found/dry-run-of-an-automated-app", "called released"},
	"a stop is forgotten":                    {"observe/runs.go", "noteStop", "return", "found/stop-while-at-an-earlier-release", "stop"},
	"an approval fits any release":           {"observe/signatures.go", "isAtGateFor", "return a.AwaitsApproval()", "rules/earlier-release", "gate"},
	"windows are not read":                   {"model/app.go", "Project", "return &argoapi.AppProject{}", "rules/window-closed", "window"},
	"a suspension is ignored":                {"model/app.go", "Suspended", "return false", "rules/suspended-app", "suspension"},
	"prune: false is ignored":                {"model/app.go", "Prunes", "return true", "rules/prune-turned-off", "prune setting"},
	"a prune comes before the dependents":    {"plan/prune.go", "DefersPrune", "return false", "rules/prune-after-the-dependents", "early deletion"},
	"a resync is owed for ever":              {"observe/operation.go", "noteAgainst", "return", "rules/prune-after-the-dependents", "doubling"},
	"an old release undoes a sync by hand":   {"observe/request.go", "resume", "for _, a := range w.Apps { a.Record.Deployed = 0 }", "found/resumed-after-a-sync-by-hand", "going back"},
	"parallelism is not counted":             {"plan/start.go", "takesASlot", "return false", "rules/parallelism", "parallelism"},
	"a hook is ended for a newer commit":     {"plan/start.go", "EndsOperation", "return a.Live.LastOperation().HookRunning() && a.HasChange() && !a.Live.LastOperation().Terminating()", "rules/slow-hook", "cut short"},
	"a stuck sync is never ended":            {"plan/next.go", "StuckAt", "return a.World.Now.Add(time.Hour)", "found/restart-beside-a-stuck-parent", "independence"},
	"a ring's gate is gone round":            {"model/ring.go", "MayTake", "return true", "rules/ring-by-ring", "ring gate"},
	"maxUpdate is not counted":               {"plan/ring.go", "admit", "j.Layout.MaxUpdate = nil", "rules/ring-by-ring", "max update"},
	"a ring passes without its clusters":     {"plan/ring.go", "haveRelease", "return true", "rules/bad-release-is-undone", "early ring"},
	"a rollback goes forwards":               {"plan/undo.go", "undoneAfter", "return nil", "rules/bad-release-is-undone", "reverse order"},
	"a README counts as a revert":            {"model/undo.go", "WasCorrected", "return a.Record.Undo != nil && a.Record.RolledBack && !a.IsUndoing() && !a.Compared().Equal(a.Record.Undo.Bad)", "rules/bad-release-is-undone", "rollback stays"},
	"a node opens a gate with approvers":     {"observe/approval.go", "noteAnswerInWorkflow", "noteVerdict(a, true, task.Message); return", "rules/node-of-a-gate-with-signers", "gate"},
	"a second gate is gone round":            {"observe/gate.go", "passGate", "if a.Record.Attempt.At(model.AtGatesBefore) { enter(a, model.Starting); return }", "rules/gates-are-added-at-a-gate", "gate"},
	"a result with no revision is written":   {"../argoapi/patches.go", "StartPatch", `p := jsonpatch.LockedTo(a.ResourceVersion); p.Add("add", "/operation", operation); p.Add("add", "/status/operationState", &OperationState{SyncResult: &SyncResult{}}); return p`, "rules/chart-with-values-in-git", "schema"},
	"any resync goes round a gate":           {"model/pending.go", "NeedsNoGate", "return a.OwnSyncReason(target) == \"\"", "rules/resync-asks-nobody.txt", "own hooks"},
	"a void approval is waited for":          {"observe/approval.go", "DropSkippedOffers", "return", "found/approved-release-that-a-dependency-skipped", "convergence"},
}

// buildWithFaults builds these tests with all the faults, of which the variable FAULT turns one on.
func buildWithFaults(t *testing.T) (program string) {
	t.Helper()
	core, sources := must(filepath.Abs("../../internal/release")), map[string]string{}
	for name, fault := range plantedFaults {
		path := filepath.Join(core, fault.file)
		if sources[path] == "" {
			sources[path] = string(must(os.ReadFile(path)))
		}
		start := regexp.MustCompile(`(?m)^func (\(.*?\) )?` + fault.function + `\(.*? \{`).FindString(sources[path])
		if start == "" {
			t.Fatalf("%s has no function %s", fault.file, fault.function)
		}
		sources[path] = strings.Replace(sources[path], start, fmt.Sprintf("%s if plantedFault == %q { %s };", start, name, fault.statement), 1)
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "planted.go")] = "package " + filepath.Base(folder) + `; import "os"; var plantedFault = os.Getenv("FAULT")`
	}
	overlay, folder := struct{ Replace map[string]string }{map[string]string{}}, t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, source := range sources {
		overlay.Replace[path] = write(fmt.Sprint(len(overlay.Replace), ".go"), []byte(source))
	}
	program = filepath.Join(folder, "sim.test")
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-o", program, "-overlay", write("overlay.json", must(json.Marshal(overlay)))).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestTheCheckersCatchPlantedFaults(t *testing.T) {
	if !*plantsFaults {
		t.Skip("runs in make test-full")
	}
	program := buildWithFaults(t)
	for name, fault := range plantedFaults {
		t.Run(name, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), program, "-test.run", "TestKeptScripts/"+fault.script, "-lines", "0", "-expectations=false")
			command.Env = append(os.Environ(), "FAULT="+name)
			if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), " "+fault.rule+": ") {
				t.Errorf("%s does not break the rule %q:\n%.400s", fault.script, fault.rule, out)
			}
		})
	}
}
