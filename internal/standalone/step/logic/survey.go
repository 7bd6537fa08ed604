package logic

import "time"

// Survey says what to refresh and plan.
type Survey struct {
	// Apps holds each app's Action and Accept.
	Apps map[string]Target
	// Hard lists the apps that get a hard refresh.
	Hard []string
	// Timeout is the deadline of each refresh.
	Timeout time.Duration
}
