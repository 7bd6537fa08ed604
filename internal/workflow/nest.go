package workflow

import (
	"slices"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/graph"
)

// The CRDs of Argo Workflows 4 allow this many tasks in a DAG, and templates in a workflow.
const (
	mostTasks     = 200
	mostTemplates = 200
)

// item is a task of the flat DAG or, where it has inner items, a stage: a task that runs a DAG of its own.
type item struct {
	task  int
	inner []*item
}

// nester puts tasks into stages until each DAG is small enough.
type nester struct {
	*shape
	// wanted is the size of DAG to aim for where that adds no wait. widest is the size that none may pass.
	wanted, widest int
	// families holds, for the step of each parent, the steps of its children.
	families map[int][]int
	stages   int
	// banded are the tasks whose order could not be kept exactly.
	banded []int
}

// fit returns at most n.widest items that hold the tasks.
func (n *nester) fit(tasks []int) []*item {
	if len(tasks) > n.wanted {
		if parts := n.sideBySide(tasks); len(parts) > 1 {
			return n.fitRuns(parts)
		}
		if parts := n.inSeries(tasks); len(parts) > 1 {
			return n.fitRuns(parts)
		}
	}
	if len(tasks) <= n.widest {
		items := make([]*item, len(tasks))
		for i, task := range tasks {
			items[i] = &item{task: task}
		}
		return items
	}
	// Half of the templates are kept for the stages that only size calls for.
	if parts := n.intoModules(tasks); len(parts) <= n.widest && n.stages+stagesNeeded(parts, n.widest) <= mostTemplates/2 {
		return n.fitParts(parts)
	}
	n.banded = append(n.banded, tasks...)
	return n.fitParts(n.bands(tasks))
}

func (n *nester) stage(items []*item) []*item {
	if len(items) == 1 {
		return items
	}
	n.stages++
	return []*item{{inner: items}}
}

// fitRuns is for parts of which any run of neighbours can be one stage.
func (n *nester) fitRuns(parts [][]int) []*item {
	var groups [][]*item
	for _, part := range parts {
		groups = append(groups, n.fit(part))
	}
	for len(slices.Concat(groups...)) > n.wanted {
		var runs [][]*item
		for _, group := range groups {
			if last := len(runs) - 1; last >= 0 && len(runs[last])+len(group) <= n.wanted {
				runs[last] = append(runs[last], group...)
			} else {
				runs = append(runs, group)
			}
		}
		groups = nil
		for _, run := range runs {
			groups = append(groups, n.stage(run))
		}
	}
	return slices.Concat(groups...)
}

// fitParts makes stages of the largest parts, until the rest fits beside them.
func (n *nester) fitParts(parts [][]int) []*item {
	var groups [][]*item
	for _, part := range parts {
		groups = append(groups, n.fit(part))
	}
	slices.SortStableFunc(groups, func(a, b []*item) int { return len(b) - len(a) })
	for i := 0; i < len(groups) && len(slices.Concat(groups...)) > n.widest; i++ {
		groups[i] = n.stage(groups[i])
	}
	return slices.Concat(groups...)
}

// stagesNeeded counts the parts that fitParts would make stages of.
func stagesNeeded(parts [][]int, widest int) (stages int) {
	excess := len(slices.Concat(parts...)) - widest
	for _, part := range slices.SortedFunc(slices.Values(parts), func(a, b []int) int { return len(b) - len(a) }) {
		if excess > 0 {
			stages, excess = stages+1, excess-len(part)+1
		}
	}
	return stages
}

// nest replaces the flat DAG by nested ones. It returns the apps that wait longer for it.
func (d *dag) nest() (delayed []string) {
	flat, place := d.tasks, map[string]int{}
	if len(flat) <= d.layout.wanted {
		return nil
	}
	before, all := make([][]int, len(flat)), make([]int, len(flat))
	for i, task := range flat {
		place[task.Name], all[i] = i, i
		for _, name := range d.after[task.Name] {
			before[i] = append(before[i], place[name])
		}
	}
	n := &nester{shape: newShape(before), wanted: d.layout.wanted, widest: d.layout.widest, families: map[int][]int{}}
	apps := map[int]string{}
	for id, name := range d.names.of {
		if task, awaited := place[name]; awaited && d.order.Nodes[id].Join == "" {
			apps[task] = id
			for _, child := range d.order.Nodes[id].Children {
				if childs, awaited := place[d.names.of[child]]; awaited {
					n.families[task] = append(n.families[task], childs)
				}
			}
		}
	}
	d.tasks, _ = d.writeDAG(n.fit(all), flat, before)
	banded := graph.Set{}
	for _, task := range n.banded {
		if apps[task] != "" {
			banded[apps[task]] = true
		}
	}
	return banded.Sorted()
}

// writeDAG returns the items as tasks, each after those that it depends on, and the flat tasks that they hold.
// An item depends on each that holds a task which one of its own depends on, so no edge is lost.
func (d *dag) writeDAG(items []*item, flat []wfv1.DAGTask, before [][]int) (tasks []wfv1.DAGTask, held []int) {
	byName, holder := map[string]wfv1.DAGTask{}, map[int]string{}
	for _, item := range items {
		task, own := flat[item.task], []int{item.task}
		if item.inner != nil {
			stage := wfv1.Template{DAG: &wfv1.DAGTemplate{}}
			stage.DAG.Tasks, own = d.writeDAG(item.inner, flat, before)
			stage.Name = "stage-" + strconv.Itoa(len(d.stages)+1)
			d.stages, task = append(d.stages, stage), wfv1.DAGTask{Name: d.names.claim(stage.Name, ""), Template: stage.Name}
		}
		for _, member := range own {
			holder[member] = task.Name
		}
		byName[task.Name], held = task, append(held, own...)
	}
	order := graph.New[struct{}]()
	for _, member := range held {
		order.Add(holder[member])
		for _, from := range before[member] {
			if name, inside := holder[from]; inside && name != holder[member] {
				order.Connect(name, holder[member], struct{}{})
			}
		}
	}
	order.Reduce()
	for _, name := range order.Sorted() {
		task := byName[name]
		task.Depends = depends(order.Before(name))
		tasks = append(tasks, task)
	}
	return tasks, held
}
