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

func prometheus(parameters string) string {
	return "[{template: prometheus, parameters: {" + parameters + "}}]"
}

func resource(parameters string) string {
	return "[{template: resource, parameters: {cluster: in-cluster, api-version: v1, " + parameters + "}}]"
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

		prometheus(`secret: s, max: "1", query: 'up{a="$revision"}'`): "",
		prometheus("secret: s, max: '1'"):                             `needs the parameter "query"`,
		prometheus("secret: s, max: '1', query: up < 1"):              "Leave the comparison out",
		prometheus("secret: s, query: up"):                            "needs min or max",
		prometheus("secret: s, query: up, maxx: '1'"):                 "Did you mean max?",
		prometheus("secret: s, query: up, max: NaN"):                  "Write a number",
		prometheus("secret: s, query: up, min: '2', max: '1'"):        "min is above max",
		prometheus("secret: s, query: up, max: '1', interval: 0s"):    "too short",
		prometheus("query: up, max: '1'"):                             "needs url or secret",
		prometheus("query: up, max: '1', url: 'p:9090'"):              "is no URL",
		prometheus("query: up, max: '1', url: 'http://a:b@p'"):        "url: has credentials",
		prometheus("query: up, max: '1', url: 'http://p', secret: s"): "only to the server that it names",

		resource("kind: Node, name: a, condition: Ready=False"): "",
		resource("kind: Secret"):                                `needs the parameter "name"`,
		resource("kind: secrets, name: a"):                      "Copy kind",
		resource("kind: Secret, name: shop/a"):                  "without its namespace",
		resource("kind: Node, name: a, condition: Ready=yes"):   "Degraded=False",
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

func TestARingsGateCannotMeanOneAppOrTheRingsClusters(t *testing.T) {
	for gates, want := range map[string]string{
		prometheus(`secret: s, max: "1", query: 'up{a="$app"}'`):                     "a ring has many",
		"[{template: resource, parameters: {api-version: v1, kind: Node, name: a}}]": "not the ring's",
	} {
		_, faults := order.NewOrder(ordertest.Input("a on=x"), ordertest.Rules(t, "rings: [{name: r, apps: {names: [a]}, before: "+gates+"}]"))
		if faults.Err() == nil || !strings.Contains(faults.Error(), want) {
			t.Errorf("%s: got %v", gates, faults)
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
