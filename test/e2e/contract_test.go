package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/test/stack"
)

type question struct {
	App     argoapi.Application `json:"app"`
	Project argoapi.AppProject  `json:"project"`
}

type answer struct {
	App               argoapi.Application
	Automated, Manual bool
}

// askArgoCD puts the questions to Argo CD's own types, which refuse any field that they do not know.
func askArgoCD(t *testing.T, module string, questions []question) (answers []answer) {
	t.Helper()
	oracle, err := stack.Program(module, "./oracle")
	if err != nil {
		t.Fatal(err)
	}
	input, err := json.Marshal(questions)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(oracle)
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
	out, err := command.Output()
	if err != nil || json.Unmarshal(out, &answers) != nil || len(answers) != len(questions) {
		t.Fatalf("%v: %s", err, &complaint)
	}
	return answers
}

func TestOurTypesAgreeWithArgoCDs(t *testing.T) {
	long(t)
	for _, module := range []string{"argocd2", "argocd3"} {
		t.Run(module+"/windows", func(t *testing.T) { testWindowsAgree(t, module) })
		t.Run(module+"/application", func(t *testing.T) { testSlimApplicationSurvives(t, module) })
	}
}

func testWindowsAgree(t *testing.T, module string) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(choices ...string) []string { return []string{pick(choices...)}[:random.IntN(2)] }
	now := time.Now().UTC()
	questions := make([]question, 2000)
	for i := range questions {
		q := &questions[i]
		q.App.Spec.Source = &argoapi.Source{}
		q.App.Name, q.App.Spec.Destination = pick("web", "db"), argoapi.Destination{Name: pick("east", ""), Server: pick("https://east.example.com", ""), Namespace: pick("shop", "")}
		for range random.IntN(4) {
			// Every edge is far from now, so that the two clocks cannot disagree.
			start := now.Add(time.Duration(random.IntN(24))*time.Hour + 20*time.Minute)
			q.Project.Spec.SyncWindows = append(q.Project.Spec.SyncWindows, argoapi.Window{
				Kind: pick("allow", "deny"), Schedule: fmt.Sprintf("%d %d * * *", start.Minute(), start.Hour()), Duration: pick("1h", "12h", "20h"),
				TimeZone: pick("", "Asia/Kolkata", "America/New_York"), ManualSync: random.IntN(2) == 0,
				Applications: some("*", "web", "d?", "{web,api}"), Namespaces: some("*", "shop", "x"), Clusters: some("*", "east", "https://*.example.com"),
			})
		}
	}
	open := 0
	for i, argo := range askArgoCD(t, module, questions) {
		closed := questions[i].Project.Closed(&questions[i].App, time.Now())
		if (closed == "") != argo.Automated {
			t.Fatalf("Argo CD allows it: %t; we say %q: %+v", argo.Automated, closed, questions[i])
		}
		if argo.Automated {
			open++
		}
	}
	if open < 200 || open > 1800 {
		t.Errorf("%d of 2000 cases were open, which tests too little of one side", open)
	}
	held := question{App: questions[0].App}
	held.App.Name, held.Project.Spec.SyncWindows = "web", []argoapi.Window{argoapi.HoldWindow("argocd/g", []string{"web"})}
	if argo := askArgoCD(t, module, []question{held})[0]; argo.Automated || !argo.Manual {
		t.Errorf("under the hold, Argo CD says %+v", argo)
	}
}

func testSlimApplicationSurvives(t *testing.T, module string) {
	const rest = `
operation:
  sync: {revision: a, revisions: [a], prune: true, dryRun: true, syncOptions: [A=b], syncStrategy: {apply: {}}, resources: [{group: g, kind: K, namespace: ns, name: x}]}
  initiatedBy: {username: u, automated: true}
  info: [{name: k, value: v}]
  retry: {limit: 1, backoff: {duration: 1s}}
status:
  sync: {status: Synced, revision: a, revisions: [a]}
  health: {status: Healthy, message: m}
  conditions: [{type: T, message: m}]
  history: [{id: 1}]
  controllerNamespace: argocd
  resources: [{kind: K, name: x, status: Synced, health: {status: Healthy}, syncWave: 1, hook: true, requiresPruning: true}]
  operationState:
    phase: Failed
    retryCount: 1
    startedAt: "2026-01-01T00:00:00Z"
    finishedAt: "2026-01-01T00:00:00Z"
    syncResult: {revision: a, revisions: [a], resources: [{kind: K, name: x, status: Synced, message: m, hookType: PreSync, hookPhase: Failed}]}`
	var questions []question
	for _, spec := range []string{
		`source: {repoURL: r, path: p, directory: {recurse: false}}, ignoreDifferences: [{group: "", kind: Secret, jsonPointers: [/data]}]`,
		`source: {repoURL: r, chart: c, targetRevision: 1.*, helm: {skipCrds: false, parameters: [{name: a, value: ""}], valuesObject: {b: false, a: {c: 0}}}}`,
		`sources: [{repoURL: r, ref: v}, {repoURL: r, path: p, kustomize: {replicas: [{name: x, count: 0}]}}, {repoURL: r, plugin: {}}]`,
		`sourceHydrator: {drySource: {repoURL: r}, syncSource: {targetBranch: b, path: p}}`,
	} {
		var q question
		if err := yaml.UnmarshalStrict([]byte("spec: {destination: {name: c}, syncPolicy: {automated: {prune: true, selfHeal: true, allowEmpty: true}}, "+spec+"}"+rest), &q.App); err != nil {
			t.Fatal(err)
		}
		questions = append(questions, q)
	}
	for i, argo := range askArgoCD(t, module, questions) {
		ours := &questions[i].App
		if ours.SpecHash() != argo.App.SpecHash() || ours.LastOperation().ID() != argo.App.LastOperation().ID() {
			t.Errorf("app %d changed on its way through Argo CD's types", i)
		}
		if ours.Status.Sync.ComparedTo = argo.App.Status.Sync.ComparedTo; !ours.StatusIsCurrent() {
			t.Errorf("app %d: Argo CD's comparedTo does not match the spec", i)
		}
	}
}
