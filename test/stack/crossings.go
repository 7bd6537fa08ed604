package stack

import (
	"fmt"
	"slices"
	"time"
)

// Edge says that one workload must be ready before another changes.
type Edge struct{ From, To string }

// Crossing is one change of an edge's later workload.
type Crossing struct {
	Edge
	Release int
	InOrder bool
	// HandOff is the time from the earlier workload being ready to the change.
	HandOff time.Duration
}

func (c Crossing) String() string {
	return fmt.Sprintf("%s took release %d while %s was not ready with it", c.To, c.Release, c.From)
}

// Crossings judges every change across the edges. due says which release a
// workload has at the commit of a given one; nil means that every commit changes all.
//
// Having been ready once is not enough. The earlier workload must be ready at the change, or when
// the sync that made the change was asked for: nothing can call a sync back once it has begun.
func (o *Observer) Crossings(edges []Edge, due func(name string, release int) int) []Crossing {
	var crossings []Crossing
	for _, edge := range edges {
		for _, later := range o.Rollouts(edge.To) {
			crossing, wanted := Crossing{Edge: edge, Release: later.Release}, later.Release
			if due != nil {
				wanted = due(edge.From, later.Release)
			}
			for _, order := range []uint64{o.syncBefore(edge.To, later.Changed.Order), later.Changed.Order} {
				if earlier := o.stateBefore(edge.From, order); earlier.ready && earlier.release >= wanted {
					crossing.InOrder, crossing.HandOff = true, later.Changed.Time.Sub(earlier.since.Time)
				}
			}
			crossings = append(crossings, crossing)
		}
	}
	return crossings
}

// OutOfOrder keeps the crossings that broke the order.
func OutOfOrder(crossings []Crossing) []Crossing {
	return slices.DeleteFunc(slices.Clone(crossings), func(c Crossing) bool { return c.InOrder })
}
