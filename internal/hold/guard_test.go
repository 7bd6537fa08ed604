package hold

import "testing"

const guarded = "parents: [root], hold: {}, refuseManualSync: true"

func TestAnAppThatCanWaitIsGuardedWhereThatIsAskedFor(t *testing.T) {
	for spec, want := range map[string]string{
		"parents: [root], hold: {}, " + gatedProd: "",
		guarded:                          "prod staging",
		guarded + ", holdExcept: [prod]": "staging",
		guarded + ", overrides: [{apps: {names: [root]}, after: [{template: approve}]}]":          "prod root staging",
		guarded + ", overrides: [{apps: {names: [staging]}, refuseManualSync: false}]":            "prod",
		"parents: [root], hold: {}, overrides: [{apps: {names: [prod]}, refuseManualSync: true}]": "prod",
		// Auto-sync has them all.
		"parents: [root], refuseManualSync: true": "",
		guarded + ", suspend: true":               "",
	} {
		t.Run(spec, func(t *testing.T) {
			w := newWorld(t)
			w.edit(spec)
			w.want("guarded", w.marked(guardMark), want)
		})
	}
}

func TestAGuardGoesOnlyOnAPersonsWord(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"the spec is refused":    {func(w *world) { w.refused = true }, "prod staging"},
		"the parent is mistyped": {func(w *world) { w.edit("parents: [rot], hold: {}, refuseManualSync: true") }, "prod staging"},
		"a child is leaving":     {func(w *world) { w.leave("prod") }, "prod staging"},
		"the window is dropped":  {(*world).applyWindowsFromGit, "prod staging"},
		"an app is excluded":     {func(w *world) { w.edit(guarded + ", exclude: [{names: [staging]}]") }, "prod"},
		"the field is removed":   {func(w *world) { w.edit("parents: [root], hold: {}") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.edit(guarded)
			w.want("at first", w.marked(guardMark), "prod staging")
			c.change(w)
			w.want("afterwards", w.marked(guardMark), c.want)
		})
	}
}

func TestATenantGuardsItsAppsAndHoldsNone(t *testing.T) {
	w := newWorld(t)
	w.Tenant = true
	w.app("prod").Spec.SyncPolicy = nil
	w.edit(guarded)
	w.want("guarded", w.marked(guardMark), "prod")
	w.want("held", w.marked(holdMark)+w.windows()+names(w.status().Apps), "")
}
