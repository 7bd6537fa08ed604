package scene

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// NewApp returns one that is Ready at c0.
func NewApp(name string) *argoapi.Application {
	app := &argoapi.Application{Spec: argoapi.Spec{Source: &argoapi.Source{RepoURL: "r", Path: name}}}
	app.Namespace, app.Name, app.Annotations = "argocd", name, map[string]string{}
	app.Status = argoapi.Status{Health: argoapi.Health{Status: argoapi.Healthy}, Resources: []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Kind: "Deployment", Name: name}}}}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	Compare(app, "c0", argoapi.Synced)
	ShowOperation(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}}, argoapi.PhaseSucceeded)
	return app
}

// Compare shows the app, and its first resource, as compared with a revision.
func Compare(app *argoapi.Application, revision, status string) {
	app.Status.Sync.Revision, app.Status.Sync.Status, app.Status.Resources[0].Status = revision, status, status
}

// ShowOperation makes it the app's last one.
func ShowOperation(app *argoapi.Application, operation argoapi.Operation, phase string) *argoapi.OperationState {
	app.Operation = nil
	app.Status.OperationState = &argoapi.OperationState{
		Operation: operation, Phase: phase, StartedAt: &metav1.Time{Time: Noon}, SyncResult: &argoapi.SyncResult{Revision: operation.Sync.Revision, Source: *app.Spec.Source},
	}
	return app.Status.OperationState
}

// SetSource takes JSON.
func SetSource(t *testing.T, app *argoapi.Application, source string) {
	t.Helper()
	app.Spec.Source = &argoapi.Source{}
	if err := app.Spec.Source.UnmarshalJSON([]byte(source)); err != nil {
		t.Fatal(err)
	}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
}

// NewAppOnItsOwnCluster is for rings.
func NewAppOnItsOwnCluster(name string) *argoapi.Application {
	app := NewApp(name)
	app.Spec.Destination.Name, app.Status.Sync.ComparedTo.Destination.Name = name, name
	return app
}
