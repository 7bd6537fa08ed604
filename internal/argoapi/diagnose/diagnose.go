// Package diagnose finds the resource that keeps an app from being Healthy, which Argo CD 3 does not put into the Application.
//
// It only reads, and needs no rights: where it may not look, it gives the command that shows the resource.
package diagnose

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

// within bounds one diagnosis, which must not hold up the failure that it explains.
const within = 5 * time.Second

// Doctor connects only once it is asked.
type Doctor struct {
	config  *rest.Config
	connect func() (client.WithWatch, error)
}

// New returns a Doctor with the rights of the configuration.
func New(config *rest.Config) *Doctor {
	config = rest.CopyConfig(config)
	config.Timeout = within
	return &Doctor{config, sync.OnceValues(func() (client.WithWatch, error) { return kube.NewClient(config) })}
}

// Clause returns words to add to a message about an app that is Progressing, Degraded or paused. For any other app it returns "".
func (d *Doctor) Clause(ctx context.Context, id string) string {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	app := &argoapi.Application{}
	namespace, name := argoapi.SplitID(id)
	cluster, err := d.connect()
	if err != nil || cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, app) != nil {
		return commandClause(id)
	}
	health := app.Status.Health.Status
	isUnwell := health == argoapi.Progressing || health == argoapi.Degraded
	// A resource of a later wave makes an app Missing, which hides the health of the one that its sync waits for.
	mayBePaused := health == argoapi.Suspended || health == argoapi.Missing && app.LastOperation().InFlight()
	if !isUnwell && !mayBePaused {
		return ""
	}
	if cause := Cause(ctx, cluster, app); cause != "" {
		return "; " + cause
	}
	if !isUnwell {
		return ""
	}
	return commandClause(id)
}

func commandClause(id string) string {
	return fmt.Sprintf("; `argocd app get %s --output tree=detailed` shows why", id)
}

// Amend adds a Clause to a message about the app that may have one from a step, whose rights may have been other ones.
func Amend(message, id, clause string) string {
	resource, _, _ := strings.Cut(clause, ": ")
	switch {
	case clause == "" || strings.Contains(message, resource):
		return message
	case clause == commandClause(id) && strings.Contains(message, "; "):
		return message
	}
	return strings.Replace(message, commandClause(id), "", 1) + clause
}

// Cause names the first of the app's resources that says it is unwell, with the reason. It returns "" for none that can be read.
func Cause(ctx context.Context, cluster client.Client, app *argoapi.Application) string {
	if app.Spec.Destination.Cluster() != argoapi.LocalCluster {
		return ""
	}
	for _, resource := range app.Status.Resources {
		knownHealthy := resource.Health.Status == argoapi.Healthy
		if resource.Hook || resource.HasNoHealth() || knownHealthy || resource.AppGraph() != "" {
			continue
		}
		if found := read(ctx, cluster, resource.ResourceRef); found != nil {
			if why := found.trouble(ctx, cluster); why != "" {
				return resource.String() + ": " + why
			}
		}
	}
	return ""
}

// read returns nil for a resource that is gone, forbidden, or of an unusual shape.
func read(ctx context.Context, cluster client.Client, resource argoapi.ResourceRef) *object {
	mapping, err := cluster.RESTMapper().RESTMapping(schema.GroupKind{Group: resource.Group, Kind: resource.Kind})
	if err != nil {
		return nil
	}
	raw, found := &unstructured.Unstructured{}, &object{}
	raw.SetGroupVersionKind(mapping.GroupVersionKind)
	if cluster.Get(ctx, client.ObjectKey{Namespace: resource.Namespace, Name: resource.Name}, raw) != nil {
		return nil
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, found) != nil {
		return nil
	}
	return found
}
