package workflow

import (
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
