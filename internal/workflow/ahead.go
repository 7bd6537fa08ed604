package workflow

import (
	"maps"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodesAhead returns the nodes to write so that the Workflow records how its advanced tasks have ended. Where the
// engine has yet to make a task's node, it is made and linked as the engine would, which then catches up in one pass.
func NodesAhead(wf *wfv1.Workflow, nodes wfv1.Nodes, tasks []Task, now time.Time) wfv1.Nodes {
	w := &nodeWriter{tree: newTree(wf, maps.Clone(nodes)), changed: wfv1.Nodes{}, tasks: make(map[string]Task, len(tasks)), now: now}
	for _, task := range tasks {
		w.tasks[task.Name] = task
		if task.Ended() && !task.Join {
			w.endWaitingNode(task)
		}
	}
	if dag := w.dag(wf.GetExecSpec().Entrypoint); dag != nil {
		w.writeDAG(dag, w.lastAttempt(wf.Name))
	}
	return w.changed
}

type nodeWriter struct {
	tree
	changed wfv1.Nodes
	tasks   map[string]Task
	now     time.Time
}

func (w *nodeWriter) node(name string) wfv1.NodeStatus { return w.nodes[w.wf.NodeID(name)] }

func (w *nodeWriter) write(node wfv1.NodeStatus) { w.nodes[node.ID], w.changed[node.ID] = node, node }

func (w *nodeWriter) ending(task Task) Ending {
	switch {
	case task.Phase == wfv1.NodeOmitted:
		return Ending{Phase: wfv1.NodeFailed, Message: notReached, Finished: w.now}
	case task.Join:
		return Ending{Phase: task.Phase, Started: w.now, Finished: w.now}
	}
	return Ending{task.Phase, task.Message, task.Started, task.Finished}
}

// endWaitingNode also ends the node that holds the task's attempts, or the engine would be needed before the next task.
func (w *nodeWriter) endWaitingNode(task Task) {
	if node := w.nodes[task.NodeID]; node.IsActiveSuspendNode() {
		w.write(Ended(node, w.ending(task)))
		if task.RetryNodeID != "" {
			w.write(Ended(w.nodes[task.RetryNodeID], w.ending(task)))
		}
	}
}

func (w *nodeWriter) writeDAG(dag *wfv1.DAGTemplate, within string) {
	if w.node(within).Phase != wfv1.NodeRunning {
		return
	}
	for i := range dag.Tasks {
		declared := &dag.Tasks[i]
		task, name := w.tasks[declared.Name], within+"."+declared.Name
		if !task.plain || !w.allSucceeded(within, dependencies(declared)) {
			continue
		}
		if stage := w.dag(declared.Template); stage != nil && task.Join {
			w.writeStage(declared, stage, within)
		} else if task.Join || task.EndsAhead() || task.Superseded() {
			w.writeSuspendNode(task, within)
		}
		// Links are checked each time: an engine that meets a conflict writes its own lists of children over ours.
		if w.node(name).ID != "" {
			w.link(w.node(name).ID, within, dependencies(declared))
		}
	}
}

func (w *nodeWriter) allSucceeded(within string, tasks []string) bool {
	return !slices.ContainsFunc(tasks, func(task string) bool { return w.node(within+"."+task).Phase != wfv1.NodeSucceeded })
}

func (w *nodeWriter) newNode(declared *wfv1.DAGTask, within string, kind wfv1.NodeType) wfv1.NodeStatus {
	name, boundary := within+"."+declared.Name, w.node(within)
	return wfv1.NodeStatus{
		ID: w.wf.NodeID(name), Name: name, DisplayName: declared.Name, Type: kind, Phase: wfv1.NodeRunning, StartedAt: metav1.NewTime(w.now),
		TemplateName: declared.Template, TemplateRef: declared.TemplateRef, TemplateScope: boundary.TemplateScope, BoundaryID: boundary.ID,
	}
}

func (w *nodeWriter) writeSuspendNode(task Task, within string) {
	switch {
	case !task.Ended() || task.Phase == wfv1.NodeOmitted:
	case w.node(within+"."+task.Name).ID != "":
		w.endWaitingNode(task)
	default:
		node := w.newNode(task.declared, within, wfv1.NodeTypeSuspend)
		if task.EndsAhead() {
			node.Inputs = &wfv1.Inputs{Parameters: Inputs(w.wf, nil, task)}
		}
		if task.Step != "" {
			node.Outputs = &wfv1.Outputs{Parameters: []wfv1.Parameter{{Name: OutcomeParameter}}}
		}
		w.write(Ended(node, w.ending(task)))
	}
}

func (w *nodeWriter) writeStage(declared *wfv1.DAGTask, stage *wfv1.DAGTemplate, within string) {
	name := within + "." + declared.Name
	// An engine that may retry puts each stage into a node of attempts, which is left to it.
	if engineRetries := w.node(w.wf.Name).Type == wfv1.NodeTypeRetry; !engineRetries && w.node(name).ID == "" {
		w.write(w.newNode(declared, within, wfv1.NodeTypeDAG))
	}
	w.writeDAG(stage, w.lastAttempt(name))
	if node := w.node(name); node.Type == wfv1.NodeTypeDAG && node.Phase == wfv1.NodeRunning && w.allSucceeded(name, leaves(stage)) {
		node.Phase, node.FinishedAt, node.OutboundNodes = wfv1.NodeSucceeded, metav1.NewTime(w.now), w.lastNodesOf(name, leaves(stage))
		w.write(node)
	}
}

// link makes a node a child of those that it follows. The engine judges a DAG by walking these links.
func (w *nodeWriter) link(id, within string, dependencies []string) {
	parents := []string{w.node(within).ID}
	if dependencies != nil {
		parents = w.lastNodesOf(within, dependencies)
	}
	for _, parentID := range parents {
		if parent := w.nodes[parentID]; !slices.Contains(parent.Children, id) {
			parent.Children = append(slices.Clone(parent.Children), id)
			w.write(parent)
		}
	}
}

func (w *nodeWriter) lastNodesOf(within string, tasks []string) (ids []string) {
	for _, task := range tasks {
		ids = append(ids, w.lastNodes(w.node(w.lastAttempt(within+"."+task)))...)
	}
	return ids
}

func (w *nodeWriter) lastNodes(node wfv1.NodeStatus) (ids []string) {
	if len(node.OutboundNodes) == 0 {
		return []string{node.ID}
	}
	for _, id := range node.OutboundNodes {
		ids = append(ids, w.lastNodes(w.nodes[id])...)
	}
	return ids
}
