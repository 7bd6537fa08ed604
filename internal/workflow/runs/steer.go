package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/util/file"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Complete ends those of the suspend nodes that are still running, in one patch
// that fails if one of them has ended meanwhile: a stopped node must stay stopped.
func Complete(ctx context.Context, c client.Client, wf *wfv1.Workflow, endings map[string]workflow.Ending) error {
	nodes, err := workflow.Nodes(wf)
	if err != nil {
		return err
	}
	ended := wfv1.Nodes{}
	for id, ending := range endings {
		if node := nodes[id]; node.IsActiveSuspendNode() {
			ending.Finished = time.Now()
			ended[id] = workflow.Ended(node, ending)
		}
	}
	return replaceNodes(ctx, c, wf, nodes, ended)
}

// replaceNodes writes some of a Workflow's nodes, unless one of them has changed its phase since nodes were read.
func replaceNodes(ctx context.Context, c client.Client, wf *wfv1.Workflow, nodes, changed wfv1.Nodes) error {
	if len(changed) == 0 || wf.Status.CompressedNodes != "" {
		return WriteNodes(ctx, c, wf, nodes, changed)
	}
	var patch jsonpatch.Patch
	for id, node := range changed {
		patch.Add("test", "/status/nodes/"+id+"/phase", nodes[id].Phase)
		patch.Add("replace", "/status/nodes/"+id, node)
	}
	return c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), patch)
}

// WriteNodes adds or replaces some of a Workflow's nodes, unless the Workflow has changed since it was read.
func WriteNodes(ctx context.Context, c client.Client, wf *wfv1.Workflow, nodes, changed wfv1.Nodes) error {
	if len(changed) == 0 {
		return nil
	}
	patch := jsonpatch.LockedTo(wf.ResourceVersion)
	if wf.Status.CompressedNodes == "" && len(nodes)+len(changed) <= mostPlainNodes {
		for id, node := range changed {
			patch.Add("add", "/status/nodes/"+id, node)
		}
	} else {
		all := maps.Clone(nodes)
		maps.Copy(all, changed)
		data, err := json.Marshal(all)
		if err != nil {
			return err
		}
		// Every engine reads gzip, whatever it writes.
		patch.Add("add", "/status/compressedNodes", file.CompressEncodeString(string(data)))
		patch.Add("add", "/status/nodes", json.RawMessage("null"))
	}
	// Once these are cleared, the API server stops working out on every write who owns each field
	// of each node. Nobody applies a controller's run, so nobody needs to know.
	if wf.Labels[v1alpha1.LabelGraphUID] != "" {
		patch.Add("add", "/metadata/managedFields", []metav1.ManagedFieldsEntry{{}})
	}
	return c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), patch)
}

// mostPlainNodes keeps nodes that are written ahead from taking a Workflow past etcd's limit before the engine has compressed them.
const mostPlainNodes = 400

// Suspend suspends or resumes a Workflow. `argo resume` cannot, while a step is waiting.
func Suspend(ctx context.Context, c client.Client, wf *wfv1.Workflow, suspend bool) error {
	return c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, suspend)))
}

// stub spares decoding the whole Workflow that a patch returns.
func stub(key types.NamespacedName) client.Object {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: argoapi.GroupVersion.String(), Kind: "Workflow"},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
	}
}

// Stop ends a run and the syncs that it has under way, of which the engine knows nothing.
// The exit handler still runs.
func Stop(ctx context.Context, cluster step.Cluster, wf *wfv1.Workflow) error {
	if err := Shutdown(ctx, cluster.Client, wf); err != nil {
		return err
	}
	return CancelSyncs(ctx, cluster, wf)
}

// Shutdown does what `argo stop` does.
func Shutdown(ctx context.Context, c client.Client, wf *wfv1.Workflow) error {
	shutdown := fmt.Appendf(nil, `{"spec":{"shutdown":%q}}`, wfv1.ShutdownStrategyStop)
	return c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), client.RawPatch(types.MergePatchType, shutdown))
}

const terminationsAtOnce = 50

// CancelSyncs keeps a run's steps from starting, and terminates the operations that they have started.
func CancelSyncs(ctx context.Context, cluster step.Cluster, wf *wfv1.Workflow) error {
	// Tasks whose nodes cannot be read only look unfinished, which does no harm here.
	tasks, _ := workflow.Tasks(wf)
	planned := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Plan != "" })
	if planned < 0 {
		return nil
	}
	var runID string
	store := step.PlanConfigMap{Client: cluster.Client, Key: client.ObjectKey{Namespace: wf.Namespace, Name: tasks[planned].Plan}}
	if err := store.Update(ctx, func(plan *logic.Plan) {
		runID = plan.ID
		plan.Stop()
	}); err != nil {
		return client.IgnoreNotFound(err)
	}
	var group errgroup.Group
	group.SetLimit(terminationsAtOnce)
	for _, task := range tasks {
		if task.App == "" || task.Gate != "" || task.Phase == wfv1.NodeSucceeded {
			continue
		}
		group.Go(func() error {
			if err := cluster.TerminateOwn(ctx, task.App, func(operation *argoapi.OperationState) bool { return operation.Run() == runID }); err != nil {
				return fmt.Errorf("stopping the sync of %s: %w", task.App, err)
			}
			return nil
		})
	}
	return group.Wait()
}
