package argoapi

import "testing"

func TestOnlyARefusalThatPointsAtALeftoverHasItGoEarly(t *testing.T) {
	const denied = `admission webhook "hosts.example.com" denied the request: `
	for refusal, collides := range map[string]bool{
		denied + `host "a.example.com" is already defined`:                               true,
		denied + `that host belongs to ingress shop/web.`:                                true,
		`ValidatingAdmissionPolicy 'hosts' denied request: "web" has the host`:           true,
		denied + `web-new has no TLS for web.example.com`:                                false,
		denied + `other/web is an example`:                                               false,
		`Ingress "web-new" is invalid: spec.rules[0].backend.name: Invalid value: "web"`: false,
	} {
		old := ResourceRef{Group: "networking.k8s.io", Kind: "Ingress", Namespace: "shop", Name: "web"}
		renamed := old
		renamed.Name = "web-new"
		app := &Application{Status: Status{
			Resources:      []Resource{{ResourceRef: old, Status: OutOfSync, RequiresPruning: true}},
			OperationState: &OperationState{SyncResult: &SyncResult{Resources: []ResourceResult{{ResourceRef: renamed, Status: syncFailed, Message: refusal}}}},
		}}
		if got := len(app.Colliding()) > 0; got != collides || len(app.MayCollide()) != 1 {
			t.Errorf("%s: it collides: %t", refusal, got)
		}
	}
}
