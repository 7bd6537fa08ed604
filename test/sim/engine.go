package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/templates"
)

// engine is Argo Workflows' controller for one Workflow with one DAG.
type engine struct {
	process
	w    *world
	name string
	// pods holds the nodes of the pods that it has started: Running, or as they ended.
	pods map[string]wfv1.NodeStatus
}

func (w *world) submit(wf *wfv1.Workflow) {
	wf.UID, wf.ResourceVersion, wf.CreationTimestamp = types.UID("uid-"+w.nextVersion()), w.nextVersion(), *w.timestamp()
	w.submitted++
	w.logf("%s is submitted for release %s", wf.Name, wf.Labels[v1alpha1.LabelRelease])
	e := &engine{process: process{clock: &w.clock}, w: w, name: wf.Name, pods: map[string]wfv1.NodeStatus{}}
	e.look, w.engines[wf.Name] = e.pass, e
	w.workflows.put(wf.Name, wf)
	w.truth.workflowSubmitted(w.shownSteps(wf))
	e.wakeIn(w.lag(time.Second))
}

func (w *world) deleteWorkflow(name string) {
	w.truth.workflowFreed(name)
	w.workflows.put(name, nil)
	w.plans.put(name, nil)
}

// pass reads the Workflow, and writes its changes a moment later over whatever has been written meanwhile, unless that has ended a node.
func (e *engine) pass() {
	if away := e.w.truth.engineBackAt.Sub(e.w.now); away > 0 {
		e.wakeIn(away)
		return
	}
	read := e.w.workflows.live[e.name]
	if read == nil || e.w.engines[e.name] != e || read.Status.Fulfilled() || read.Spec.Suspend != nil && *read.Spec.Suspend && !read.Spec.Shutdown.Enabled() {
		return
	}
	p := &enginePass{engine: e, wf: read, nodes: wfv1.Nodes{}, changed: wfv1.Nodes{}}
	maps.Copy(p.nodes, read.Status.Nodes)
	phase := p.operate()
	if len(p.changed) == 0 {
		return
	}
	e.w.after(e.w.lag(200*time.Millisecond), func() {
		current := e.w.workflows.live[e.name]
		if current == nil || current.UID != read.UID || current.Status.Fulfilled() {
			return
		}
		for id, node := range p.changed {
			if theirs := current.Status.Nodes[id]; theirs.Phase.Fulfilled(nil) && theirs.Phase != node.Phase {
				e.wakeIn(e.w.script.Engine)
				return
			}
		}
		e.w.editWorkflow(e.name, func(wf *wfv1.Workflow) {
			if wf.Status.Nodes == nil {
				wf.Status.Nodes = wfv1.Nodes{}
			}
			maps.Copy(wf.Status.Nodes, p.changed)
			wf.Status.Phase = wfv1.WorkflowPhase(phase)
		})
	})
}

type enginePass struct {
	*engine
	wf             *wfv1.Workflow
	nodes, changed wfv1.Nodes
}

func (p *enginePass) write(node wfv1.NodeStatus) { p.nodes[node.ID], p.changed[node.ID] = node, node }

// nodeID takes the name of the node of a DAG, and one of its tasks.
func (p *enginePass) nodeID(within, task string) string { return p.wf.NodeID(within + "." + task) }

func (p *enginePass) operate() wfv1.NodePhase {
	if !p.nodes.Has(p.name) {
		p.write(wfv1.NodeStatus{ID: p.name, Name: p.name, Type: wfv1.NodeTypeDAG, Phase: wfv1.NodeRunning})
	}
	return p.operateDAG(p.name, p.wf.Spec.Templates[0].DAG.Tasks)
}

// operateDAG is for the whole Workflow, and for each stage of a large one.
func (p *enginePass) operateDAG(name string, tasks []wfv1.DAGTask) wfv1.NodePhase {
	stopped := p.wf.Spec.Shutdown.Enabled()
	for _, task := range tasks {
		id := p.nodeID(name, task.Name)
		if !p.nodes.Has(id) && !stopped {
			p.begin(name, task)
		}
		switch node, pod := p.nodes[id], p.pods[id]; {
		case node.Phase != wfv1.NodeRunning:
		case node.Type == wfv1.NodeTypeDAG:
			p.operateDAG(node.Name, p.wf.GetTemplateByName(task.Template).DAG.Tasks)
		case stopped:
			node.Phase, node.Message = wfv1.NodeFailed, "Stopped"
			p.write(node)
		case pod.Phase.Fulfilled(nil):
			node.Phase, node.Message, node.FinishedAt = pod.Phase, pod.Message, pod.FinishedAt
			p.write(node)
		}
	}
	own := p.nodes[p.wf.NodeID(name)]
	if own.Phase = p.assess(own, tasks); stopped {
		own.Phase = wfv1.NodeFailed
	}
	if own.Phase != wfv1.NodeRunning {
		p.write(own)
	}
	return own.Phase
}

func (p *enginePass) begin(within string, task wfv1.DAGTask) {
	node := wfv1.NodeStatus{ID: p.nodeID(within, task.Name), Name: within + "." + task.Name, Phase: wfv1.NodeRunning, TemplateName: task.Template, StartedAt: metav1.NewTime(p.w.now)}
	var parents []string
	for condition := range strings.FieldsSeq(strings.ReplaceAll(task.Depends, "&&", "")) {
		parent := p.nodes[p.nodeID(within, strings.TrimSuffix(condition, ".Succeeded"))]
		if parents = append(parents, parent.ID); !parent.Phase.Fulfilled(nil) {
			return
		} else if parent.Phase != wfv1.NodeSucceeded {
			node.Phase = wfv1.NodeOmitted
		}
	}
	switch template := p.wf.GetTemplateByName(task.Template); {
	case node.Phase == wfv1.NodeOmitted:
	case template != nil && template.DAG != nil:
		node.Type = wfv1.NodeTypeDAG
	case template != nil && template.Suspend != nil:
		if node.Type, node.Outputs = wfv1.NodeTypeSuspend, template.Outputs.DeepCopy(); template.Suspend.Duration == "0" {
			node.Phase = wfv1.NodeSucceeded
		}
	default:
		node.Type = wfv1.NodeTypePod
		p.startPod(task, node.ID)
	}
	p.write(node)
	if parents == nil {
		parents = []string{p.wf.NodeID(within)}
	}
	for _, id := range parents {
		parent := p.nodes[id]
		parent.Children = append(slices.Clone(parent.Children), node.ID)
		p.write(parent)
	}
}

func (p *enginePass) startPod(task wfv1.DAGTask, nodeID string) {
	if _, started := p.pods[nodeID]; started {
		return
	}
	e := p.engine
	e.pods[nodeID] = wfv1.NodeStatus{Phase: wfv1.NodeRunning}
	exit := func(succeeded bool, message string) {
		e.pods[nodeID] = wfv1.NodeStatus{Phase: map[bool]wfv1.NodePhase{true: wfv1.NodeSucceeded, false: wfv1.NodeFailed}[succeeded], Message: message, FinishedAt: *e.w.timestamp()}
		e.wakeIn(e.w.script.Engine)
	}
	e.w.after(time.Second+e.w.lag(3*time.Second), func() {
		switch wf := e.w.workflows.live[e.name]; {
		case wf == nil || wf.Status.Fulfilled() || e.w.engines[e.name] != e:
		case task.TemplateRef != nil:
			app := task.Arguments.GetParameterByName("target").GetValue()
			exit(e.w.truth.runSmokeTest(nameOf(app), commitIn(e.w.revisionsIn(wf, app)), strings.Contains(task.Name, "-before-")), "the smoke test ended")
		case task.Template == templates.Runner:
			e.w.startRunner(e.name, exit)
		}
	})
}

// assess walks the links between nodes, as the engine does. So a Workflow in which one is missing never ends.
func (p *enginePass) assess(dag wfv1.NodeStatus, tasks []wfv1.DAGTask) wfv1.NodePhase {
	reached := map[string]bool{}
	for queue := slices.Clone(dag.Children); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]], queue = true, append(queue, p.nodes[queue[0]].Children...)
		}
	}
	phase := wfv1.NodeSucceeded
	for _, task := range tasks {
		switch node := p.nodes[p.nodeID(dag.Name, task.Name)]; {
		case !reached[node.ID] || !node.Phase.Fulfilled(nil):
			return wfv1.NodeRunning
		case node.Phase != wfv1.NodeSucceeded:
			phase = wfv1.NodeFailed
		}
	}
	return phase
}
