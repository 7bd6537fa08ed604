package generator

import (
	"github.com/syncdag/syncdag/argocd"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Names of the faults that this package reports.
const (
	FaultCycle             = ordering.FaultCycle
	FaultUnknownDependency = ordering.FaultUnknownDependency
	FaultSetNotGenerated   = ordering.FaultSetNotGenerated
	FaultBadDependsOn      = ordering.FaultBadDependsOn
	FaultBadWave           = ordering.FaultBadWave
	FaultBadName           = ordering.FaultBadName
	FaultDuplicateApp      = ordering.FaultDuplicateApp
	FaultNoApplications    = ordering.FaultNoApplications
	FaultBadConfig         = ordering.FaultBadConfig
	FaultAddedWaits        = ordering.FaultAddedWaits
	FaultSettingsUnread    = ordering.FaultSettingsUnread
	FaultTooLarge          = ordering.FaultTooLarge
	FaultRunsAhead         = ordering.FaultRunsAhead
)

// RunningAhead warns of each selected app that something else syncs, whatever the order.
// An app that waits for nothing cannot run ahead.
func RunningAhead(in Input, order *Order) Faults { return ordering.RunningAhead(in, order) }

// InBinaryTree reports whether the app asks for its wave to be read as a place in a binary tree.
func InBinaryTree(app *App) bool { return ordering.InBinaryTree(app) }

// CheckImage refuses text that is not empty and cannot be an image reference.
func CheckImage(image string) error { return ordering.CheckImage(image) }

// ParseDependsOn reads a depends-on annotation: names separated by commas or
// white space, or written as a list. It returns them as namespace/name, sorted,
// with sets as "applicationset:namespace/name".
func ParseDependsOn(value, namespace string) ([]string, error) {
	return ordering.ParseDependsOn(value, namespace)
}

// Place is where something is declared. Live objects have none.
type Place = ordering.Place

// Fault is one thing wrong with the input.
type Fault = ordering.Fault

// Faults is everything wrong with an input.
type Faults = ordering.Faults

// Nearest returns the candidate that is spelt most like name, or "" where there are none.
func Nearest(name string, candidates []string) string { return ordering.Nearest(name, candidates) }

// Count writes a number with its noun.
func Count(number int, noun string) string { return ordering.Count(number, noun) }

// Some lists the first few names and counts the rest.
func Some(names []string) string { return ordering.Some(names) }

// RequireApps reports an order that selects no app.
func RequireApps(in Input, order *Order) Faults { return ordering.RequireApps(in, order) }

// Input is the Argo CD objects to order, from files or from a cluster.
type Input = ordering.Input

// App is an Application, with its namespace set, and what is known of where it came from.
type App = ordering.App

// Set is an ApplicationSet. Its apps name it in their owner references.
type Set = ordering.Set

// Rules say which apps to order and how.
type Rules = ordering.Rules

// Reason says why an edge exists.
type Reason = ordering.Reason

// Node is an app, or a join that stands for many edges.
type Node = ordering.Node

// Order is the graph that an input declares.
type Order = ordering.Order

// NewOrder builds the order of the input. It returns one even beside faults,
// in which the nodes that they affect are marked.
func NewOrder(in Input, rules Rules) (*Order, Faults) { return ordering.NewOrder(in, rules) }

// ValidID reports whether id is a possible namespace/name.
func ValidID(id string) bool { return ordering.ValidID(id) }

// ParseWave reads an app's sync-wave. declared is false where it has none.
func ParseWave(app *argocd.Application) (wave int, declared bool, err error) {
	return ordering.ParseWave(app)
}
