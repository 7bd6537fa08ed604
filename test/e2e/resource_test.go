package e2e

import (
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestAnAppWaitsForAnObjectWhoseKindComesLater(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: gate, namespace: @}, rules: [
  {apiGroups: [@.example.com, ""], resources: [licences, secrets], resourceNames: [own], verbs: [get]}]}`)
	w.kubectl("-n @ create rolebinding gate --role gate --serviceaccount syncdag:syncdag-step")
	w.manage("before: [{template: resource, parameters: {api-version: @.example.com/v1, kind: Licence, namespace: @, name: own, condition: Ready}}]")
	secret := func(name string) string {
		return w.callLibrary("resource", "api-version", "v1", "kind", "Secret", "namespace", "@", "name", name)
	}
	allowed := secret("own")
	w.wantText(w.awaitWorkflow(secret("other"), wfv1.WorkflowFailed), "a role with `get` of secrets, for the name other")
	w.kubectl("-n @ create secret generic own")
	w.awaitWorkflow(allowed, wfv1.WorkflowSucceeded)

	w.awaitState("a", v1alpha1.StateRunning, "is at its gate resource")
	w.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: licences.@.example.com}, spec: {
  group: @.example.com, scope: Namespaced, names: {kind: Licence, plural: licences},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	w.kubectl("wait --for condition=Established crd/licences.@.example.com")
	w.wantAt(0, "a")
	w.apply(`{apiVersion: @.example.com/v1, kind: Licence, metadata: {name: own, namespace: @}, status: {conditions: [{type: Ready, status: "True"}]}}`)
	w.awaitReleased()
}
