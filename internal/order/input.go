// Package order turns the conventions that Applications declare into edges.
// It uses no client and no clock: the same input gives the same result.
package order

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Input is the Argo CD objects to order, from files or from a cluster.
type Input struct {
	Apps []App
	Sets []Set
	// Projects tell which automated apps are held.
	Projects []*argoapi.AppProject
	// AppGraphs tell that too. Only warnings depend on them, so they may be left out.
	AppGraphs []*v1alpha1.AppGraph
	// ParentsWaitForHealth is set where Argo CD has a health check for Applications.
	// A parent then applies its children wave by wave, and no edge can oppose that.
	ParentsWaitForHealth bool
	// HealthWaitsForOwnAppGraph is set where an app that manages an AppGraph is Healthy only once that is Ready.
	HealthWaitsForOwnAppGraph bool
	// Successors holds the new names of apps that a parent has renamed, where a controller has seen that.
	Successors map[string]string
	// TrackingLabel is the one that Argo CD's settings name, if any.
	TrackingLabel string
	// SettingsUnread is set where a cluster would not show argocd-cm, so that neither that nor the global projects are known.
	SettingsUnread bool
}

// App is an Application, with its namespace set, and what is known of where it came from.
type App struct {
	*argoapi.Application
	Place Place
	// AnnotationLines holds the line of each annotation, by its name.
	AnnotationLines map[string]int
	// Parent is namespace/name of the app that manages this one's manifest.
	// Where it is empty, the apps' own resource lists are consulted.
	Parent string
	// LeftOut marks an app that is known only for its place in the order, and is never selected.
	LeftOut bool
	// Unreached marks an app that no root of the input reaches. Its waves order it only among such apps.
	Unreached bool
	// Unexpanded marks a stand-in for all the apps of a set that could not be expanded.
	Unexpanded bool
}

// PlaceOf returns where an annotation is written, or else where the app is.
func (a *App) PlaceOf(annotation string) Place {
	if line := a.AnnotationLines[annotation]; line > 0 {
		return Place{a.Place.File, line}
	}
	return a.Place
}

// Set is an ApplicationSet. Its apps name it in their owner references.
type Set struct {
	*argoapi.ApplicationSet
	Place Place
	// Expanded is set where the input holds all its apps although its status does not say so.
	Expanded bool
	// Parent is namespace/name of the app that manages the set. Where it is empty, the apps' own resource lists are consulted.
	Parent string
}

// Project returns the app's project, or nil where the input lacks it.
func (in Input) Project(app *argoapi.Application) *argoapi.AppProject {
	var byName *argoapi.AppProject
	for _, project := range in.Projects {
		if project.Name == app.Project() {
			if byName = project; project.ID() == app.ProjectID() {
				break
			}
		}
	}
	return byName
}
