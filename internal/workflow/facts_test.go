package workflow

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func TestAGeneratedWorkflowRefusesAQueryForTheReleasesNumber(t *testing.T) {
	rules := ordertest.Rules(t, `after: [{template: prometheus, parameters: {secret: s, max: "1", query: 'up{a="$release"}'}}]`)
	order, _ := ordering.NewOrder(ordertest.Input("a"), rules)
	if _, err := Write(order, Options{Rules: rules}); !strings.Contains(fmt.Sprint(err), "only the controller numbers releases") {
		t.Error(err)
	}
}

func TestAGateIsToldItsClustersName(t *testing.T) {
	rules := ordertest.Rules(t, "clusterLabel: role, after: [{workflowTemplate: own, template: check}]")
	order, _ := ordering.NewOrder(ordertest.Input("a on=https://one.example.com role=eu-1"), rules)
	written, err := Write(order, Options{Rules: rules})
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := json.Marshal(written); !strings.Contains(string(text), `{"name":"release-cluster","value":"eu-1"}`) {
		t.Errorf("%s", text)
	}
}
