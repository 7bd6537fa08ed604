package order_test

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func soak(parameters string) string { return "[{template: soak, parameters: {" + parameters + "}}]" }

func ofLibrary(call string) string {
	return "[{clusterWorkflowTemplate: syncdag, template: " + call + "}]"
}

func approvals(count int) string { return "[" + strings.Repeat("{template: approve},", count) + "]" }

func TestGatesAreCheckedWhereverTheyStand(t *testing.T) {
	for gates, want := range map[string]string{
		soak("duration: 1d, timeout: 1d12h"):                                        "",
		soak("accept-out-of-sync: argocd/a"):                                        "",
		approvals(order.MaxGates):                                                   "",
		ofLibrary("refresh, parameters: {app: a, hard: 'true'}"):                    "",
		"[{workflowTemplate: own, template: soak, parameters: {duraton: forever}}]": "",

		soak("duration: -1h"):                                  `[0].parameters.duration: "-1h" is negative`,
		soak("duration: ''"):                                   `"" is not a duration`,
		soak("duration: 1w"):                                   "Write it as 90s, 10m, 1h30m or 2d.",
		soak("duraton: 1h"):                                    "Did you mean duration?",
		soak("timeout: 0s"):                                    "leaves no time",
		soak("target: other"):                                  "is set by syncdag",
		soak("accept-out-of-sync: 'true'"):                     "set acceptOutOfSync",
		soak("image: 'a b'"):                                   "registry/name:tag",
		approvals(order.MaxGates + 1):                          "has 21 gates, and the limit is 20",
		ofLibrary("saok"):                                      `the library has no template "saok"`,
		ofLibrary("wait"):                                      `wait needs the parameter "app"`,
		ofLibrary("soak, parameters: {duraton: 1h}"):           `soak has no parameter "duraton"`,
		ofLibrary("wait, parameters: {app: a, settle: -1s}"):   "is negative",
		ofLibrary("refresh, parameters: {app: a, hard: very}"): "Use true or false.",
		"[{template: approve, parameters: {approvers: ops}}]":  "approve takes no parameters",
	} {
		for _, spec := range []string{
			"before: " + gates,
			"overrides: [{apps: {names: [a]}, after: " + gates + "}]",
			"rings: [{name: r, apps: {names: [a]}, after: " + gates + "}]",
		} {
			_, faults := order.NewOrder(ordertest.Input("a on=x"), ordertest.Rules(t, spec))
			refused := len(faults) == 1 && faults[0].Name == order.FaultBadConfig && faults.Err() != nil
			if want == "" && faults != nil || want != "" && (!refused || !strings.Contains(faults.Error(), want)) {
				t.Errorf("%s: got %v\nwant %q", spec, faults, want)
			}
		}
	}
}

func TestEveryDurationOfASpecIsChecked(t *testing.T) {
	for _, spec := range []string{"timeout: %", "settle: %", "grace: %", "retryAfter: %", "newAppDelay: %", "hold: {lapseAfter: %}"} {
		for value, isValid := range map[string]bool{"1d": true, "-1h": false, "1w": false} {
			spec := strings.Replace(spec, "%", value, 1)
			if _, faults := order.NewOrder(ordertest.Input("a"), ordertest.Rules(t, spec)); (faults == nil) != isValid {
				t.Errorf("%s: got %v", spec, faults)
			}
		}
	}
}
