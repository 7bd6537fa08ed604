package workflow

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/templates"
)

// Task is a task of a generated DAG and how far it has come.
type Task struct {
	Name string `json:"name"`
	// App is empty for the plan and for joins.
	App string `json:"app,omitempty"`
	// Gate is the name of the gate's template, where the task is one.
	Gate string `json:"gate,omitempty"`
	// Step is the library's template that an executor carries out for the task, if any.
	Step string `json:"-"`
	// Join marks a task that only stands between others, and Runner the pod of the executor.
	Join   bool `json:"-"`
	Runner bool `json:"-"`
	// Plan is the ConfigMap that the task reads or writes.
	Plan  string   `json:"-"`
	After []string `json:"after,omitempty"`
	// Phase is empty until the task has started.
	Phase    wfv1.NodePhase `json:"phase,omitempty"`
	Message  string         `json:"message,omitempty"`
	Started  time.Time      `json:"started,omitzero"`
	Finished time.Time      `json:"finished,omitzero"`
	// Due is set by Advance on a task that waits only for the engine to start it.
	Due bool `json:"-"`
	// ForPerson marks a gate that only a person can end.
	ForPerson bool `json:"-"`
	// NodeID is the task's node or, where the engine may retry the task, that of its last attempt.
	NodeID string `json:"-"`
	// RetryNodeID is the node that holds the attempts, if there is one.
	RetryNodeID string `json:"-"`
	// FailedPodNodeID is the node of the pod that a gate has failed in, if any.
	FailedPodNodeID string `json:"-"`
	// StartBy is set while the pod of a step has yet to start.
	StartBy time.Time `json:"-"`

	declared *wfv1.DAGTask
	// plain means that the task starts exactly when all of After have succeeded. Only the engine can judge any other.
	plain bool
}

// Ended reports whether the task has an outcome.
func (t Task) Ended() bool { return t.Phase.Fulfilled(nil) }

// EndsAhead reports a task whose node can be written before the engine has made it: a suspend node of the Workflow's own.
func (t Task) EndsAhead() bool { return t.Step != "" || t.ForPerson && t.declared.TemplateRef == nil }

// Tasks returns the tasks of a generated Workflow as its nodes record them, each after those that it depends on.
// Beside an error it returns them as if none had been reached.
func Tasks(wf *wfv1.Workflow) ([]Task, error) {
	nodes, err := Nodes(wf)
	return TasksAt(wf, nodes), err
}

// TasksAt is Tasks for a caller that has the Workflow's Nodes already.
func TasksAt(wf *wfv1.Workflow, nodes wfv1.Nodes) []Task {
	r := &taskReader{tree: newTree(wf, nodes)}
	if dag := r.dag(wf.GetExecSpec().Entrypoint); dag != nil {
		r.readDAG(dag, r.lastAttempt(wf.Name), Task{plain: true})
	}
	return r.tasks
}

// tree finds a Workflow's templates and nodes by name.
type tree struct {
	wf        *wfv1.Workflow
	nodes     wfv1.Nodes
	templates map[string]*wfv1.Template
}

func newTree(wf *wfv1.Workflow, nodes wfv1.Nodes) tree {
	t, spec := tree{wf, nodes, map[string]*wfv1.Template{}}, wf.GetExecSpec()
	for i := range spec.Templates {
		t.templates[spec.Templates[i].Name] = &spec.Templates[i]
	}
	return t
}

func (t tree) dag(template string) *wfv1.DAGTemplate {
	return ptr.Deref(t.templates[template], wfv1.Template{}).DAG
}

// lastAttempt returns the name of the node that does a node's work. A retryStrategy,
// ours or one in the engine's defaults, makes name(0), name(1) and so on do it.
func (t tree) lastAttempt(name string) string {
	last := name
	for attempt := 0; t.nodes[t.wf.NodeID(name)].Type == wfv1.NodeTypeRetry; attempt++ {
		next := name + "(" + strconv.Itoa(attempt) + ")"
		if !t.nodes.Has(t.wf.NodeID(next)) {
			break
		}
		last = next
	}
	return last
}

type taskReader struct {
	tree
	tasks []Task
}

// readDAG adds the tasks of the DAG whose node has the name within, and returns those that no other follows.
// A stage adds its own tasks, and then the join that it stands for.
func (r *taskReader) readDAG(dag *wfv1.DAGTemplate, within string, whole Task) (last []string) {
	for i := range dag.Tasks {
		declared := &dag.Tasks[i]
		name := within + "." + declared.Name
		task := r.readTask(name, declared)
		if task.plain = task.plain && whole.plain; task.After == nil {
			task.After = whole.After
		}
		// The engine makes no nodes for the tasks of a stage that it omits.
		if whole.Phase == wfv1.NodeOmitted {
			task.Phase, task.Message = whole.Phase, whole.Message
		}
		if stage := r.dag(declared.Template); stage != nil && task.App == "" {
			task = endOfStage(task, r.readDAG(stage, r.lastAttempt(name), task))
		}
		r.tasks = append(r.tasks, task)
	}
	return leaves(dag)
}

// leaves are the tasks of a DAG that no other follows.
func leaves(dag *wfv1.DAGTemplate) (names []string) {
	followed := graph.Set{}
	for i := range dag.Tasks {
		for _, from := range dependencies(&dag.Tasks[i]) {
			followed[from] = true
		}
	}
	for i := range dag.Tasks {
		if name := dag.Tasks[i].Name; !followed[name] {
			names = append(names, name)
		}
	}
	return names
}

// dependencies undoes depends.
func dependencies(declared *wfv1.DAGTask) []string {
	if declared.Depends == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(declared.Depends, ".Succeeded", ""), " && ")
}

func endOfStage(stage Task, last []string) Task {
	join := Task{Name: stage.Name, Join: true, NodeID: stage.NodeID, After: last, plain: stage.plain}
	if stage.Phase == wfv1.NodeSucceeded {
		join.Phase, join.Started, join.Finished = stage.Phase, stage.Finished, stage.Finished
	} else if stage.Ended() {
		join.Phase = wfv1.NodeOmitted
	}
	return join
}

func (r *taskReader) readTask(name string, declared *wfv1.DAGTask) Task {
	task := Task{
		Name: declared.Name, After: dependencies(declared), NodeID: r.wf.NodeID(r.lastAttempt(name)), declared: declared,
		Join: declared.Template == JoinTemplate, Runner: declared.Name == templates.Runner && calls(declared) == templates.Runner,
	}
	task.plain = declared.Depends == depends(task.After) && declared.Dependencies == nil && declared.When == "" && !declared.ShouldExpand()
	if template := r.templates[declared.Template]; template != nil && template.Suspend != nil && hasOutcome(&template.Outputs) {
		task.Step = declared.Template
	}
	timeout := v1alpha1.DefaultTimeout
	for _, parameter := range declared.Arguments.Parameters {
		value := substitute(r.wf, parameter.GetValue())
		task.plain = task.plain && !strings.Contains(value, "{{")
		switch parameter.Name {
		case ParameterApp:
			task.App = cmp.Or(task.App, value)
		case ParameterTarget:
			task.App, task.Gate = value, calls(declared)
		case "plan":
			task.Plan = value
		case "timeout":
			timeout = ptr.To(v1alpha1.Duration(value)).Or(timeout)
		}
	}
	return r.withNodes(task, r.nodes[r.wf.NodeID(name)], r.nodes[task.NodeID], timeout)
}

// withNodes fills in how far a task has come. node and attempt are the same unless the engine may retry the task.
func (r *taskReader) withNodes(task Task, node, attempt wfv1.NodeStatus, timeout time.Duration) Task {
	task.Phase, task.Message, task.Started, task.Finished = node.Phase, attempt.Message, node.StartedAt.Time, node.FinishedAt.Time
	if node.Type == wfv1.NodeTypeRetry {
		task.RetryNodeID = node.ID
		switch {
		case task.Ended() && !attempt.Phase.Fulfilled(nil):
			task.Message = node.Message
		case task.Ended():
		case attempt.FailedOrError() || attempt.ID == node.ID:
			// The engine has yet to try, to try again, or to give up.
			task.Phase = wfv1.NodePending
		default:
			task.Phase = attempt.Phase
		}
	}
	if task.Step != "" && task.Phase == wfv1.NodeSucceeded && !endedByExecutor(attempt) {
		task.Phase, task.Message = wfv1.NodeFailed, "was marked as succeeded, but not by syncdag"
	}
	// The pods of users' own gates may have good reasons to queue.
	ofLibrary := task.declared.TemplateRef == nil || task.declared.TemplateRef.Name == templates.Name && task.declared.TemplateRef.ClusterScope
	if ofLibrary && task.Phase == wfv1.NodePending && attempt.Phase == wfv1.NodePending && attempt.Type == wfv1.NodeTypePod {
		task.StartBy = attempt.StartedAt.Add(timeout)
	}
	task.ForPerson = task.Gate == templates.Approve && ofLibrary || task.Gate != "" && r.suspendsForEver(attempt)
	task.Message = lastWords(task.Message)
	if task.Gate != "" && task.Phase.FailedOrError() && attempt.Type != wfv1.NodeTypeSuspend {
		return r.withLog(task, attempt)
	}
	return task
}

// suspendsForEver reports a node of a user's own suspend template that has no duration.
func (r *taskReader) suspendsForEver(node wfv1.NodeStatus) bool {
	if node.Type != wfv1.NodeTypeSuspend || node.TemplateRef == nil {
		return false
	}
	stored := r.wf.GetStoredTemplate(wfv1.ResourceScopeLocal, r.wf.Name, &node)
	return stored != nil && stored.Suspend != nil && stored.Suspend.Duration == ""
}

// calls returns the name of the template that a task runs.
func calls(declared *wfv1.DAGTask) string {
	if declared.TemplateRef != nil {
		return declared.TemplateRef.Template
	}
	return declared.Template
}

// substitute fills in the variables that generated workflows use.
func substitute(wf *wfv1.Workflow, value string) string {
	if !strings.Contains(value, "{{") {
		return value
	}
	for _, parameter := range wf.GetExecSpec().Arguments.Parameters {
		value = strings.ReplaceAll(value, "{{workflow.parameters."+parameter.Name+"}}", parameter.GetValue())
	}
	return strings.ReplaceAll(value, "{{workflow.uid}}", string(wf.UID))
}
