package logic

import (
	"slices"

	"github.com/syncdag/syncdag/graph"
)

// Foresee returns what the step would decide in its turn, were the app still as it is. leading are the apps that are to be synced first.
func (s Step) Foresee(v View, leading graph.Set) Decision {
	if i := slices.IndexFunc(s.Needs, func(id string) bool { return leading[id] }); i >= 0 {
		s.follows = s.Needs[i]
	}
	// By its turn, all that it waits for has come.
	s.Needs, s.Lineage, s.Settle = nil, nil, 0
	decision, _ := s.Move(v)
	return decision
}
