package adopt

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func rollingSet(t *testing.T, steps string) ordering.Set {
	t.Helper()
	set := &argoapi.ApplicationSet{}
	text := "{metadata: {name: fleet, namespace: argocd}, spec: {strategy: {type: RollingSync, rollingSync: {steps: [" + steps + "]}}}}"
	if err := yaml.Unmarshal([]byte(text), set); err != nil {
		t.Fatal(err)
	}
	return ordering.Set{ApplicationSet: set, Expanded: true}
}

func TestRollingSyncBecomesRings(t *testing.T) {
	step := func(env, maxUpdate string) string {
		return "{matchExpressions: [{key: env, operator: In, values: [" + env + "]}], " + maxUpdate + "}"
	}
	for name, test := range map[string]struct{ clusters, steps, want string }{
		"a share is kept":        {"c1 c2", step("dev", "") + "," + step("prod", "maxUpdate: 10%"), "dev <nil> 0; prod 10% 0"},
		"0 needs a person":       {"c1 c2", step("dev", "maxUpdate: 2") + "," + step("prod", "maxUpdate: 0"), "dev 2 0; prod <nil> 1"},
		"steps on one cluster":   {"c1 c1", step("dev", "") + "," + step("prod", ""), ""},
		"which cannot be capped": {"c1 c1", step("dev", "maxUpdate: 1") + "," + step("prod", ""), "cannot be kept, as cluster c1 is in two steps"},
	} {
		t.Run(name, func(t *testing.T) {
			in := ordertest.Input("one set=fleet; two set=fleet")
			for i, cluster := range strings.Fields(test.clusters) {
				in.Apps[i].Spec.Destination, in.Apps[i].Labels = argoapi.Destination{Name: cluster}, map[string]string{"env": []string{"dev", "prod"}[i]}
			}
			in.Sets = []ordering.Set{rollingSet(t, test.steps)}
			order, _ := ordering.NewOrder(in, ordering.Rules{})
			rollout, err := RolloutOf(order, in.Sets)
			var words []string
			for _, ring := range rollout.Rings {
				words = append(words, fmt.Sprint(ring.Name, " ", ring.MaxUpdate, " ", len(ring.Before)))
			}
			if got := strings.Join(words, "; "); err == nil && got != test.want || err != nil && (test.want == "" || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %q and %v, want %q", got, err, test.want)
			}
		})
	}
}
