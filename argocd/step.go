package argocd

import "github.com/syncdag/syncdag/internal/release"

// The actions.
const (
	Sync     = release.Sync
	Wait     = release.Wait
	Heal     = release.Heal
	RollBack = release.RollBack
	Skip     = release.Skip
)

// The verbs. Done, Fail and Superseded end the step.
const (
	Idle       = release.Idle
	Refresh    = release.Refresh
	Fix        = release.Fix
	Start      = release.Start
	Terminate  = release.Terminate
	Done       = release.Done
	Fail       = release.Fail
	Superseded = release.Superseded
	Ask        = release.Ask
	Touch      = release.Touch
)

// Action is what a run does with an app.
type Action = release.Action

// Plan fixes what one run releases. Steps sync to it and never to "latest", or
// a dependent could take a commit that its dependency has not seen.
type Plan = release.Plan

// Target is one app's part of a plan.
type Target = release.Target

// PlanID names the number-th plan of a series, in which later plans outrank earlier ones.
func PlanID(series string, number int64) string { return release.PlanID(series, number) }

// Step releases one app. Set the exported fields, then call Move until it ends.
// It keeps nothing that a restarted step could not find out again.
type Step = release.Step

// View is the cluster as a step sees it at one moment.
type View = release.View

// Verb is a kind of Decision.
type Verb = release.Verb

// Decision is what a step should do next.
type Decision = release.Decision

// Survey says what to refresh and plan.
type Survey = release.Survey
