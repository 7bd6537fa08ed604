package await

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/migrate/ledger"
)

func (s *scene) ask(name, revision string, stage record.Stage, waiting ...string) {
	s.record(name).Approval = &v1alpha1.Asking{AskedFor: []string{revision}, Release: 7}
	s.ledger.Version = ledger.Version
	s.ledger.Apps["argocd/"+name] = record.Progress{Attempt: &record.Attempt{Stage: stage}}
	for _, other := range waiting {
		s.record(other).State, s.record(other).WaitsFor = v1alpha1.StateWaiting, "argocd/"+name
	}
}

func TestAnAppHasAGateOnlyIfItWaitsForNothingElse(t *testing.T) {
	for name, test := range map[string]struct {
		apps, atGate string
		arrange      func(*scene)
	}{
		"it is at its gate, and another waits for it": {"a; b after=a; c after=b", "b c", func(s *scene) {
			s.release("a")
			s.ask("b", "ours", record.AtGatesBefore, "c")
		}},
		"a later commit is at the gate":             {"a", "a", func(s *scene) { s.ask("a", "later", record.AtGatesBefore) }},
		"the commit has yet to get there":           {"a", "", func(s *scene) { s.ask("a", "old", record.AtGatesBefore) }},
		"an earlier one is at a gate after the app": {"a", "a", func(s *scene) { s.ask("a", "old", record.AtGatesAfter) }},
		"it also waits for one that is at work": {"a; b; c after=a,b", "a", func(s *scene) {
			s.ask("a", "ours", record.AtGatesBefore, "c")
		}},
		"it waits for a gate in another repository": {"a; b after=a", "b", func(s *scene) {
			s.compare("a", "helm", "chart")
			s.ask("a", "chart", record.AtGatesBefore, "b")
		}},
		"it has failed": {"a; b", "a", func(s *scene) {
			s.ask("a", "ours", record.AtGatesBefore)
			s.fail("b")
		}},
	} {
		s := newScene(test.apps)
		test.arrange(s)
		look := s.look()
		look.FindsGates = true
		var atGate []string
		for _, app := range Standings(look, nil) {
			if app.Gate != nil {
				atGate = append(atGate, strings.TrimPrefix(app.Name, "argocd/"))
			}
		}
		if got := strings.Join(atGate, " "); got != test.atGate {
			t.Errorf("%s: %q wait only for a person, want %q", name, got, test.atGate)
		}
	}
}
