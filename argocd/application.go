// Package argocd is syncdag's view of Argo CD: the fields of an Application
// that it reads, when an app is Ready, and how one is planned, synced and waited for.
//
// The types are our own because Argo CD's do not compile beside Argo Workflows'
// without a replace directive. They are partial, so objects are only ever patched.
package argocd

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Values of an app's sync status and health.
const (
	Synced      = argoapi.Synced
	OutOfSync   = argoapi.OutOfSync
	Healthy     = argoapi.Healthy
	Progressing = argoapi.Progressing
	Degraded    = argoapi.Degraded
	Suspended   = argoapi.Suspended
	Missing     = argoapi.Missing
)

// Application is an Argo CD Application.
type Application = argoapi.Application

// ApplicationList is a list of Applications.
type ApplicationList = argoapi.ApplicationList

// Spec is what an Application should be.
type Spec = argoapi.Spec

// Hydrator syncs from a branch that Argo CD renders itself.
type Hydrator = argoapi.Hydrator

// Destination is where an app's resources go.
type Destination = argoapi.Destination

// SyncPolicy says how an app is synced.
type SyncPolicy = argoapi.SyncPolicy

// Automated is an app's auto-sync policy.
type Automated = argoapi.Automated

// Retry repeats a failed sync. It leaves out Argo CD 3's "refresh", which drops pinned revisions.
type Retry = argoapi.Retry

// ID joins a namespace and a name into an app's identity.
func ID(namespace, name string) string { return argoapi.ID(namespace, name) }

// Qualify puts a bare name into the namespace.
func Qualify(name, namespace string) string { return argoapi.Qualify(name, namespace) }

// SplitID undoes ID.
func SplitID(id string) (namespace, name string) { return argoapi.SplitID(id) }

// GroupVersion is Argo CD's API group and version.
var GroupVersion = argoapi.GroupVersion

// AddToScheme registers Application, ApplicationSet and AppProject.
func AddToScheme(scheme *runtime.Scheme) error { return argoapi.AddToScheme(scheme) }

// Username marks syncdag's operations in an app's status and history.
const Username = argoapi.Username

// Operation is a sync that someone asked for.
type Operation = argoapi.Operation

// SyncOperation says what to sync.
type SyncOperation = argoapi.SyncOperation

// Initiator is who asked for an operation.
type Initiator = argoapi.Initiator

// Info is a note on an operation.
type Info = argoapi.Info

// OperationState is an operation and how far it has come.
type OperationState = argoapi.OperationState

// SyncResult is what an operation has applied.
type SyncResult = argoapi.SyncResult

// ResourceResult is what an operation did to one resource or hook.
type ResourceResult = argoapi.ResourceResult

// AppProject groups apps and limits when they may sync.
type AppProject = argoapi.AppProject

// AppProjectList is a list of AppProjects.
type AppProjectList = argoapi.AppProjectList

// ProjectSpec is the part of a project that syncdag reads.
type ProjectSpec = argoapi.ProjectSpec

// OrphanMonitoring is on whenever a project has it, whatever it holds.
type OrphanMonitoring = argoapi.OrphanMonitoring

// Window allows or denies syncs for a time.
type Window = argoapi.Window

// HoldWindow stops auto-sync of the named apps, for ever, but lets syncdag's
// syncs through. owner is namespace/name of the AppGraph.
func HoldWindow(owner string, apps []string) Window { return argoapi.HoldWindow(owner, apps) }

// MatchesAny reports whether one of the globs matches the value, by Argo CD's rules.
func MatchesAny(patterns []string, value string) bool { return argoapi.MatchesAny(patterns, value) }

// RunsAhead reports whether Argo CD syncs the app by itself, whatever the order.
func RunsAhead(app *Application, project *AppProject) bool { return argoapi.RunsAhead(app, project) }

// Accept widens what counts as Ready for one app.
type Accept = argoapi.Accept

// OneLine makes a message fit for a node or a status.
func OneLine(message string) string { return argoapi.OneLine(message) }

// ApplicationSet generates Applications.
type ApplicationSet = argoapi.ApplicationSet

// ApplicationSetList is a list of ApplicationSets.
type ApplicationSetList = argoapi.ApplicationSetList

// SetSpec is the part of a set's spec that bears on order.
type SetSpec = argoapi.SetSpec

// Strategy says how a set updates its apps.
type Strategy = argoapi.Strategy

// RollingSync updates a set's apps step by step.
type RollingSync = argoapi.RollingSync

// RollingStep chooses the apps of one step by label.
type RollingStep = argoapi.RollingStep

// SetStatus tells what a set has generated.
type SetStatus = argoapi.SetStatus

// SetCondition is a condition of a set.
type SetCondition = argoapi.SetCondition

// Hash is a short digest of the parts.
func Hash(parts ...string) string { return argoapi.Hash(parts...) }

// Opaque is JSON that syncdag compares and passes on but does not read.
type Opaque = argoapi.Opaque

// Source is one source of an app. One that was decoded is encoded exactly as it
// came, with the fields that are not listed here, so that a sync can pin it.
type Source = argoapi.Source

// Directory says which files under a source's path are manifests.
type Directory = argoapi.Directory

// Repository is the source's URL without what varies between spellings of one
// repository: scheme, user, case, a ".git" ending.
func Repository(url string) string { return argoapi.Repository(url) }

// Short abbreviates revisions for messages.
func Short(revisions []string) string { return argoapi.Short(revisions) }

// Status is what Argo CD last found.
type Status = argoapi.Status

// SyncStatus is the result of comparing git with the cluster.
type SyncStatus = argoapi.SyncStatus

// ComparedTo is the spec that the status describes.
type ComparedTo = argoapi.ComparedTo

// Health is an app's or a resource's health.
type Health = argoapi.Health

// Condition is an error or a warning about an app.
type Condition = argoapi.Condition

// Deployment is an entry of an app's history.
type Deployment = argoapi.Deployment

// ResourceRef names a resource that an app manages.
type ResourceRef = argoapi.ResourceRef

// Resource is the state of a managed resource. Argo CD 3 leaves Health empty.
type Resource = argoapi.Resource
