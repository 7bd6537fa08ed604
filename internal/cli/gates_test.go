package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABadGateIsRefusedWithItsLine(t *testing.T) {
	const head = "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nmetadata: {name: g}\nspec:\n  selector: {}\n  after:\n"
	for gates, want := range map[string]string{
		"  - template: soak\n    parameters:\n      duraton: 1h\n":   `graph.yaml:9: after[0].parameters.duraton: soak has no parameter "duraton"`,
		"  - template: soak\n    parameters:\n      duration: -1h\n": `graph.yaml:9: after[0].parameters.duration: "-1h" is negative`,
		strings.Repeat("  - {template: soak}\n", 5000):               "graph.yaml:6: after: has 5000 gates, and the limit is 20",
	} {
		config := filepath.Join(t.TempDir(), "graph.yaml")
		if err := os.WriteFile(config, []byte(head+gates), 0o600); err != nil {
			t.Fatal(err)
		}
		code, stdout, stderr := syncdag(t, app("a", "sync-wave: 1"), "syncdag", "generate", "-", "--config", config)
		if code != exitBadInput || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("exit %d, and want %q in:\n%s", code, want, stderr)
		}
	}
}

func TestFlagsTakeDays(t *testing.T) {
	for command, want := range map[string]string{
		"generate --timeout 1d" + kyverno:            "value: 1d",
		"wait --timeout 1d --revision abcdef1":       "no kubeconfig",
		"step soak --target a --duration 1d":         "no kubeconfig",
		"step soak --target a --duration -1h":        `"-1h" is negative; write it as`,
		"step wait --app a --timeout 0s":             `timeout: "0s" leaves no time`,
		"step sync-and-wait --app a --prune perhaps": `prune: "perhaps" is not valid`,
	} {
		if _, stdout, stderr := syncdag(t, "", strings.Fields("syncdag "+command)...); !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s: want %q in:\n%s%s", command, want, stdout, stderr)
		}
	}
}
