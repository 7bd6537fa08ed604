// Package logic holds the decisions of a generated Workflow's steps, and does no I/O.
//
// Such a Workflow stands alone: it has one Plan, and each Step guards its own sync. An AppGraph's apps are released by internal/release.
package logic
