// Package logic holds the decisions of a generated Workflow's steps, and does no I/O.
//
// Such a Workflow stands alone: it has one Plan, and each Step guards its own sync. It follows that sync, and waits for the app,
// by the rules of appsync, as internal/release does for an AppGraph's apps.
package logic
