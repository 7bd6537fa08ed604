package hold

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// PolicyName is that of the admission policy in deploy/policy.yaml.
const PolicyName = "syncdag-hold"

// PolicyState is what trials have shown of the admission policy.
type PolicyState int

// The states. The API server takes a while to pick a new policy up, so one that fails is at first only unproven.
const (
	PolicyUnproven PolicyState = iota
	PolicyWorks
	PolicyMissing
)

// isRefusal reports whether a message quotes the policy as it speaks for that AppGraph.
func isRefusal(message, owner string) bool {
	return strings.Contains(message, "AppGraph "+owner+" holds this app")
}

// PolicyRefuses asks the API server, in a dry run, whether it would keep auto-sync off a held app that had no mark.
func PolicyRefuses(ctx context.Context, c client.Client, owner string, witness *argoapi.Application) bool {
	const autoSync = `{"operation":{"initiatedBy":{"automated":true,"username":null},"sync":{}},"status":{"conditions":null}}`
	err := c.Patch(ctx, named(witness.ID()), client.RawPatch(types.MergePatchType, []byte(autoSync)), client.DryRunAll)
	return err != nil && isRefusal(err.Error(), owner)
}

func named(id string) *argoapi.Application {
	app := &argoapi.Application{}
	app.Namespace, app.Name = argoapi.SplitID(id)
	return app
}

// witness returns an app whose next auto-sync the policy should refuse, or nil.
func (k keeper) witness(status *v1alpha1.HoldStatus) *argoapi.Application {
	for _, id := range status.Apps {
		_, exempt := slices.BinarySearch(status.Exempt, id)
		if app := k.apps[id]; app != nil && !exempt && !app.LastOperation().AutoSyncing() {
			return app.Application
		}
	}
	return nil
}

// refusalIn returns the place of the policy's refusal among an app's conditions, or -1.
func refusalIn(app *argoapi.Application, owner string) int {
	return slices.IndexFunc(app.Status.Conditions, func(condition argoapi.Condition) bool {
		return condition.Type == "SyncError" && isRefusal(condition.Message, owner)
	})
}

// refused returns the idle apps that show the policy's refusal and match.
func (k keeper) refused(matches func(*ordering.App) bool) (apps []*argoapi.Application) {
	for i := range k.Apps {
		if app := &k.Apps[i]; refusalIn(app.Application, k.owner) >= 0 && !app.IsOperating() && matches(app) {
			apps = append(apps, app.Application)
		}
	}
	return apps
}

// ClearRefusal takes the policy's refusal off an app, which Argo CD never does under a window, and lets auto-sync try again.
func ClearRefusal(ctx context.Context, c client.Client, owner string, app *argoapi.Application) error {
	patch := jsonpatch.LockedTo(app.ResourceVersion)
	patch.Add("remove", "/status/conditions/"+strconv.Itoa(refusalIn(app, owner)), nil)
	if err := c.Patch(ctx, named(app.ID()), patch); err != nil {
		return err
	}
	return Refresh(ctx, c, []string{app.ID()})
}
