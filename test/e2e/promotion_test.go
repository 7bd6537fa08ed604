package e2e

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// promote asks for a sync as Kargo does for an automatic promotion.
func (w *world) promote(name string) {
	w.Helper()
	w.patch(name, `{"operation":{"initiatedBy":{"username":"kargo-controller","automated":true},"sync":{}},"status":{"operationState":null}}`)
}

func TestKargosPromotionPassesTheHoldButNoGate(t *testing.T) {
	long(t)
	w, waiting := gatedShop(t)
	w.promote("staging")
	w.eventually("the promotion of staging to end", func() bool { return !w.live("staging").LastOperation().InFlight() })

	w.promote("prod")
	stall := w.awaitCondition("@", v1alpha1.ConditionStalled, "HoldStalled")
	w.wantText(stall, "blocks a sync of argocd/@-prod by kargo-controller")
	w.wantKeptOut("prod")
	command := strings.Fields(strings.ReplaceAll(strings.Split(stall, "`")[1], "'", ""))
	w.tool(command[0], command[1:]...)
	w.approveAndAwait(waiting)
}
