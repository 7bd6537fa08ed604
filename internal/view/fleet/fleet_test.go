package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestARingSaysWhichClusterRunsWhat(t *testing.T) {
	at := func(revision string, state v1alpha1.State) v1alpha1.AppStatus {
		return v1alpha1.AppStatus{Revisions: strings.Fields(revision), State: state}
	}
	released, pending := at("new", v1alpha1.StateReleased), at("old", v1alpha1.StateWaiting)
	failed, unchanged := at("old", v1alpha1.StateFailed), released
	failed.Unverified, failed.LastSynced = true, "new"
	unchanged.LastSynced = "old"
	for name, test := range map[string]struct {
		apps        []v1alpha1.AppStatus
		cell, split string
	}{
		"one of three has it":     {[]v1alpha1.AppStatus{released, pending, pending}, "2/3 old, 1/3 new; 2 pending", "dns in prod: old on c1, c2; new on c0"},
		"none has it":             {[]v1alpha1.AppStatus{pending, pending}, "2/2 old; 2 pending", ""},
		"it runs, and has failed": {[]v1alpha1.AppStatus{failed, pending}, "1/2 new, 1/2 old; 1 failed", "dns in prod: new on c0; old on c1"},
		"it made no difference":   {[]v1alpha1.AppStatus{released, unchanged}, "2/2 new", ""},
		"nothing is deployed":     {[]v1alpha1.AppStatus{at("", v1alpha1.StateWaiting)}, "0/1; 1 pending", ""},
	} {
		appGraph := &v1alpha1.AppGraph{Spec: v1alpha1.AppGraphSpec{Rings: []v1alpha1.Ring{{Name: "prod"}}}}
		for i, record := range test.apps {
			record.Name, record.Ring, record.AddOn, record.Cluster = fmt.Sprint("dns-", i), "prod", "dns", fmt.Sprint("c", i)
			appGraph.Status.Apps = append(appGraph.Status.Apps, record)
		}
		rings := Rings(appGraph)
		if cell, split := rings[0].Cell("dns"), strings.Join(Splits(rings), "\n"); cell != test.cell || split != test.split {
			t.Errorf("%s: got %q and %q, want %q and %q", name, cell, split, test.cell, test.split)
		}
	}
}
