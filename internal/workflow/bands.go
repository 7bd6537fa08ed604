package workflow

import (
	"maps"
	"slices"
	"strconv"

	"github.com/syncdag/syncdag/graph"
)

// bands cuts tasks that cannot be nested exactly across their edges, between levels. As a stage, a band
// waits for all of each band that it has an edge from. That adds waits, and loses none.
//
// A parent's step and its children's wait for each other, so neither may come after the other.
// A parent whose family spans bands is a part of its own, which runs beside exactly those bands.
func (n *nester) bands(tasks []int) [][]int {
	first, last := n.levels(tasks)
	sizes := make([]int, slices.Max(slices.Collect(maps.Values(last)))+1)
	for _, task := range tasks {
		sizes[first[task]]++
	}
	// starts marks the levels that begin a band.
	starts, size := make([]bool, len(sizes)+1), 0
	for level, added := range sizes {
		if size += added; size > n.widest {
			starts[level], size = true, added
		}
	}
	spansBands := func(task int) bool { return slices.Contains(starts[first[task]+1:last[task]+1], true) }
	for changed := true; changed; {
		changed = false
		for _, task := range tasks {
			if spansBands(task) && (!starts[first[task]] || !starts[last[task]+1]) {
				starts[first[task]], starts[last[task]+1], changed = true, true, true
			}
		}
	}
	return groupBy(tasks, func(task int) [2]int {
		if spansBands(task) {
			return [2]int{first[task], last[task]}
		}
		start := first[task]
		for start > 0 && !starts[start] {
			start--
		}
		return [2]int{start, start}
	})
}

// levels returns the level at which each task begins and ends. They differ for a parent, which outlasts its children.
func (n *nester) levels(tasks []int) (first, last map[int]int) {
	begin := func(task int) string { return strconv.Itoa(task) }
	end := func(task int) string {
		if n.families[task] != nil {
			return "end " + begin(task)
		}
		return begin(task)
	}
	inside := func(task int) bool { _, found := slices.BinarySearch(tasks, task); return found }
	order := graph.New[struct{}]()
	for _, task := range tasks {
		order.Add(begin(task))
		for _, from := range n.before[task] {
			if inside(from) {
				order.Connect(end(from), begin(task), struct{}{})
			}
		}
		for _, child := range n.families[task] {
			order.Connect(begin(task), end(task), struct{}{})
			if inside(child) {
				order.Connect(begin(task), begin(child), struct{}{})
				order.Connect(end(child), end(task), struct{}{})
			}
		}
	}
	levelOf := map[string]int{}
	for level, names := range order.Levels() {
		for _, name := range names {
			levelOf[name] = level
		}
	}
	first, last = map[int]int{}, map[int]int{}
	for _, task := range tasks {
		first[task], last[task] = levelOf[begin(task)], levelOf[end(task)]
	}
	return first, last
}
