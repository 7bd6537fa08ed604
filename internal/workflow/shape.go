package workflow

import (
	"math/big"
	"slices"
)

// shape is the order among a DAG's tasks. A task is its place in a list where each follows all that it waits for.
// Its methods split sorted lists of tasks into parts that can be nested without anything waiting longer.
type shape struct {
	// before are the tasks that each depends on. ancestors has a bit for all that it waits for, at any distance.
	before    [][]int
	ancestors []big.Int
}

func newShape(before [][]int) *shape {
	s := &shape{before, make([]big.Int, len(before))}
	for task := range before {
		for _, from := range before[task] {
			own := &s.ancestors[task]
			own.SetBit(own.Or(own, &s.ancestors[from]), from, 1)
		}
	}
	return s
}

func (s *shape) precedes(first, second int) bool { return s.ancestors[second].Bit(first) == 1 }

// sideBySide splits tasks into parts with no edge between them.
func (s *shape) sideBySide(tasks []int) [][]int {
	leader := map[int]int{}
	find := func(task int) int {
		for leader[task] != task {
			leader[task] = leader[leader[task]]
			task = leader[task]
		}
		return task
	}
	for _, task := range tasks {
		leader[task] = task
		for _, from := range s.before[task] {
			if _, inside := leader[from]; inside {
				leader[find(task)] = find(from)
			}
		}
	}
	return groupBy(tasks, find)
}

// inSeries splits tasks into parts that each wait for all of the part before.
func (s *shape) inSeries(tasks []int) (parts [][]int) {
	// All tasks from place on wait for each of the first awaited ones.
	awaited, end := len(tasks), len(tasks)
	for place, task := range slices.Backward(tasks) {
		awaited = slices.IndexFunc(tasks[:min(awaited, place)+1], func(other int) bool { return other == tasks[min(awaited, place)] || !s.precedes(other, task) })
		if awaited == place {
			parts, end = append(parts, tasks[place:end]), place
		}
	}
	slices.Reverse(parts)
	return parts
}

// intoModules splits tasks into parts whose members look alike from outside: any other task comes before all
// of them, after all, or neither. The part of the task that it starts from is split too, so it tries a few.
func (s *shape) intoModules(tasks []int) [][]int {
	best := s.modulesWithout(tasks, tasks[0])
	for _, start := range []int{tasks[len(tasks)/2], tasks[len(tasks)-1]} {
		if parts := s.modulesWithout(tasks, start); len(parts) < len(best) {
			best = parts
		}
	}
	return best
}

// modulesWithout gives up once there are more parts than a DAG may have.
func (s *shape) modulesWithout(tasks []int, start int) [][]int {
	parts := groupBy(tasks, func(task int) bool { return task == start })
	for known := 0; known != len(parts); {
		known = len(parts)
		for _, outsider := range tasks {
			if parts = s.splitBy(outsider, parts); len(parts) > mostTasks {
				return parts
			}
		}
	}
	return parts
}

// splitBy splits each part whose members do not look alike to the outsider.
func (s *shape) splitBy(outsider int, parts [][]int) [][]int {
	relation := func(task int) [2]bool { return [2]bool{s.precedes(task, outsider), s.precedes(outsider, task)} }
	finer := make([][]int, 0, len(parts))
	for _, part := range parts {
		_, inside := slices.BinarySearch(part, outsider)
		first := relation(part[0])
		if inside || !slices.ContainsFunc(part[1:], func(task int) bool { return relation(task) != first }) {
			finer = append(finer, part)
		} else {
			finer = append(finer, groupBy(part, relation)...)
		}
	}
	return finer
}

// groupBy keeps the order within each group, and puts the groups in the order of their first tasks.
func groupBy[K comparable](tasks []int, key func(task int) K) (groups [][]int) {
	places := map[K]int{}
	for _, task := range tasks {
		own := key(task)
		if _, known := places[own]; !known {
			places[own], groups = len(groups), append(groups, nil)
		}
		groups[places[own]] = append(groups[places[own]], task)
	}
	return groups
}
