package generator

import (
	"slices"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
)

// mostFlatTasks is the size past which a run is cut into stages. On each change
// the engine walks every task's ancestors, but only those in the task's own DAG.
const mostFlatTasks = 50

// necks returns the places of the joins that come after all tasks before them, and before all the others.
func (d *dag) necks() []int {
	place := map[string]int{}
	// reach is the place of a task's last dependent. One with no dependent reaches past the end.
	reach, lastRoot := slices.Repeat([]int{len(d.tasks)}, len(d.tasks)), 0
	for i, task := range d.tasks {
		if place[task.Name] = i; len(d.after[task.Name]) == 0 {
			lastRoot = i
		}
		for _, name := range d.after[task.Name] {
			reach[place[name]] = i
		}
	}
	var necks []int
	furthest, stageStart := 0, 0
	for i, task := range d.tasks {
		if task.Template == JoinTemplate && furthest == i && i > max(lastRoot, stageStart) {
			necks, stageStart = append(necks, i), i+1
		}
		furthest = max(furthest, reach[i])
	}
	return necks
}

// cutIntoStages replaces each neck by a task of the same name that runs the tasks before it as a DAG of their own.
func (d *dag) cutIntoStages() {
	necks := d.necks()
	if len(d.tasks) <= mostFlatTasks || necks == nil {
		return
	}
	flat, start := d.tasks, 0
	d.tasks = nil
	var previous []string
	for _, end := range append(necks, len(flat)) {
		stage := wfv1.Template{Name: "stage-" + strconv.Itoa(len(d.stages)+1), DAG: &wfv1.DAGTemplate{Tasks: flat[start:end]}}
		for i, task := range stage.DAG.Tasks {
			stage.DAG.Tasks[i].Depends = depends(slices.DeleteFunc(slices.Clone(d.after[task.Name]), func(name string) bool { return slices.Contains(previous, name) }))
		}
		var name string
		if end < len(flat) {
			name = flat[end].Name
		} else {
			name = d.names.claim("last-stage", "")
		}
		previous = d.addTask(wfv1.DAGTask{Name: name, Template: stage.Name}, previous, nil)
		d.stages, start = append(d.stages, stage), end+1
	}
}
