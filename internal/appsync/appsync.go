// Package appsync has the rules by which one app is synced and seen Ready. It does no I/O, and reads no clock.
//
// An AppGraph's core and the steps of generated workflows both follow it. Each adds only what it knows of the other apps.
package appsync

import (
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Goal is what an app is being brought to.
type Goal struct {
	Revisions []string
	// IsBehind means that Argo CD compares the app with something else, such as a later commit.
	IsBehind bool
	// ByOthers means that we only wait for its sync, and ByArgoCD that this is to come from auto-sync.
	ByOthers, ByArgoCD bool
	// SyncFailed means that its last sync has failed, though a later operation may hide that.
	SyncFailed bool
	// Lasting are the resources that differed before, so that the sync is not to blame if they still do.
	Lasting []argoapi.ResourceRef
}

// Policy is how long and for what a user lets an app wait.
type Policy struct {
	Accept argoapi.Accept
	// Grace is how long it may look as if it will never be Ready, and Settle how long it must stay Ready.
	Grace, Settle time.Duration
}

// Verb is a kind of Decision.
type Verb int

// The verbs.
const (
	Wait Verb = iota
	// Refresh has Argo CD compare the app again.
	Refresh
	// Probe asks Argo CD what the app lacks of its goal, with a dry run.
	Probe
	Done
	Fail
)

// Decision is what to do next.
type Decision struct {
	Verb Verb
	// Message is a clause about the app, such as "is Progressing".
	Message string
	// At is when a Refresh or a Probe is due, or when time alone ends a Wait. It is zero for a Wait that it does not.
	At time.Time
	// IsAboutHealth means that a Fail should name the resource that is behind the app's health.
	IsAboutHealth bool
}
