package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// apiClient is how the real controller reaches the model of the API server, or its cache of that. It has only the calls that the controller makes.
type apiClient struct {
	client.Client
	w      *world
	cached bool
	// mayWrite is asked before each write. A write that it refuses is lost, with all after it.
	mayWrite func() bool
}

var (
	errCrashed  = errors.New("the controller has crashed")
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the object has changed"))
)

func (k *kind[T]) objects(cached bool) map[string]*T {
	if cached {
		return k.cached
	}
	return k.live
}

func get[T any](into *T, stored *T) error {
	if stored == nil {
		return errNotFound
	}
	*into = *stored
	return nil
}

func (c apiClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch into := object.(type) {
	case *v1alpha1.AppGraph:
		return get(into, c.w.graphs.objects(c.cached)[key.Name])
	case *argoapi.Application:
		return get(into, c.w.apps.objects(c.cached)[key.String()].DeepCopy())
	case *argoapi.AppProject:
		return get(into, c.w.projects.objects(c.cached)[key.Name])
	case *wfv1.Workflow:
		return get(into, c.w.workflows.objects(c.cached)[key.Name])
	case *corev1.ConfigMap, *v1alpha1.Release:
		return errNotFound
	}
	panic(fmt.Sprintf("the simulation cannot get a %T", object))
}

func list[T any, P interface {
	*T
	metav1.Object
}](objects map[string]*T, options []client.ListOption) (items []T) {
	selector := (&client.ListOptions{}).ApplyOptions(options).LabelSelector
	for _, name := range sortedKeys(objects) {
		if selector == nil || selector.Matches(labels.Set(P(objects[name]).GetLabels())) {
			items = append(items, *objects[name])
		}
	}
	return items
}

func (c apiClient) List(_ context.Context, objects client.ObjectList, options ...client.ListOption) error {
	switch into := objects.(type) {
	case *argoapi.ApplicationList:
		into.Items = list(c.w.apps.objects(c.cached), options)
	case *argoapi.AppProjectList:
		into.Items = list(c.w.projects.objects(c.cached), options)
	case *argoapi.ApplicationSetList:
		for _, set := range c.w.sets() {
			into.Items = append(into.Items, *set.ApplicationSet)
		}
	case *v1alpha1.AppGraphList:
		into.Items = list(c.w.graphs.objects(c.cached), options)
	case *wfv1.WorkflowList:
		into.Items = list(c.w.workflows.objects(c.cached), options)
	case *v1alpha1.ApprovalList:
		into.Items = list(c.w.approvals.objects(c.cached), options)
	case *v1alpha1.EarlierSpecList:
		into.Items = list(c.w.specs.objects(c.cached), options)
	case *metav1.PartialObjectMetadataList:
		if graph := c.w.graphs.live[graphName]; into.Kind == "AppGraphList" && graph != nil {
			into.Items = []metav1.PartialObjectMetadata{{ObjectMeta: graph.ObjectMeta}}
		}
	default:
		panic(fmt.Sprintf("the simulation cannot list a %T", objects))
	}
	return nil
}

func (c apiClient) Create(_ context.Context, object client.Object, options ...client.CreateOption) error {
	if isForgeryOnTrial := len(options) > 0; isForgeryOnTrial {
		return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("'"+v1alpha1.SignaturePolicy+"' denied the request"))
	}
	if !c.mayWrite() {
		return errCrashed
	}
	exists := apierrors.NewAlreadyExists(schema.GroupResource{}, object.GetName())
	switch created := object.(type) {
	case *wfv1.Workflow:
		if c.w.workflows.live[created.Name] != nil {
			return exists
		}
		c.w.submit(created)
	case *v1alpha1.EarlierSpec:
		if c.w.specs.live[created.Name] != nil {
			return exists
		}
		c.w.specs.put(created.Name, created.DeepCopy())
	}
	return nil
}

func (c apiClient) Delete(_ context.Context, object client.Object, options ...client.DeleteOption) error {
	if !c.mayWrite() {
		return errCrashed
	}
	switch name := object.GetName(); object.(type) {
	case *wfv1.Workflow:
		wanted := (&client.DeleteOptions{}).ApplyOptions(options).Preconditions
		if live := c.w.workflows.live[name]; live == nil || wanted != nil && *wanted.ResourceVersion != live.ResourceVersion {
			return errConflict
		}
		c.w.deleteWorkflow(name)
	case *v1alpha1.Approval:
		return remove(c.w.approvals, name)
	case *v1alpha1.EarlierSpec:
		return remove(c.w.specs, name)
	}
	return nil
}

func remove[T any](k *kind[T], name string) error {
	if k.live[name] == nil {
		return errNotFound
	}
	k.put(name, nil)
	return nil
}

func (c apiClient) Patch(_ context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	data := must(patch.Data(object))
	if isTrial := len(options) > 0; isTrial {
		return c.w.admit(object.GetName())
	}
	if !c.mayWrite() {
		return errCrashed
	}
	switch into := object.(type) {
	case *argoapi.Application:
		return c.w.patchApplication(into, patch.Type(), data)
	case *argoapi.AppProject:
		project, err := patched(c.w.projects.live[projectName], patch.Type(), data)
		if err == nil {
			c.w.putProject(project)
		}
		return err
	case *v1alpha1.AppGraph:
		graph, err := patched(c.w.graphs.live[graphName], patch.Type(), data)
		if err == nil {
			c.w.editGraph(func(live *v1alpha1.AppGraph) { live.Finalizers = graph.Finalizers })
		}
		return err
	}
	if isStop := patch.Type() == types.MergePatchType; isStop {
		c.w.editWorkflow(object.GetName(), func(wf *wfv1.Workflow) { wf.Spec.Shutdown = wfv1.ShutdownStrategyStop })
		return nil
	}
	return c.w.patchNodes(object.GetName(), data)
}

// patched applies a patch to a copy. As in the API server, one that names another resourceVersion is a conflict.
func patched[T any, P interface {
	*T
	metav1.Object
}](live P, kind types.PatchType, patch []byte) (P, error) {
	if live == nil {
		return nil, errNotFound
	}
	apply := jsonpatch.MergePatch
	if kind == types.JSONPatchType {
		apply = func(document, patch []byte) ([]byte, error) {
			return must(jsonpatch.DecodePatch(patch)).Apply(document)
		}
	}
	result := P(new(T))
	data, err := apply(must(json.Marshal(live)), patch)
	if err != nil || json.Unmarshal(data, result) != nil || result.GetResourceVersion() != live.GetResourceVersion() {
		return nil, errConflict
	}
	return result, nil
}

type writableApp struct {
	metav1.ObjectMeta `json:"metadata"`
	Operation         *argoapi.Operation `json:"operation,omitempty"`
	Status            struct {
		OperationState *argoapi.OperationState `json:"operationState,omitempty"`
	} `json:"status"`
}

func (w *world) patchApplication(into *argoapi.Application, kind types.PatchType, patch []byte) error {
	before := w.apps.live[id(into.Name)]
	if before == nil {
		return errNotFound
	}
	// Only what syncdag may write goes through JSON, which takes most of a script's time.
	writable := &writableApp{ObjectMeta: metav1.ObjectMeta{ResourceVersion: before.ResourceVersion, Annotations: before.Annotations}, Operation: before.Operation}
	if bytes.Contains(patch, []byte("operationState")) {
		writable.Status.OperationState = before.Status.OperationState
	}
	written, err := patched(writable, kind, patch)
	if err != nil {
		return err
	}
	if kind == types.JSONPatchType {
		w.checkAgainstCRD(into.Name, decode[[]change](patch))
	}
	after := w.editApp(into.Name, func(app *argoapi.Application) {
		app.Annotations, app.Operation = written.Annotations, written.Operation
		if writable.Status.OperationState != nil {
			app.Status.OperationState = written.Status.OperationState
		}
	})
	*into = *after.DeepCopy()
	if bytes.Contains(patch, []byte(`"/operation"`)) {
		w.truth.enter(overwritingRule, brokenIf(before.Operation != nil, "the operation of %s was overwritten", into.Name))
	}
	switch {
	case before.Operation == nil && after.Operation != nil:
		w.operationBegan(into.Name, after.Operation)
	case after.LastOperation().Terminating() && !before.LastOperation().Terminating():
		w.logf("the sync of %s is terminated", into.Name)
		w.outline.event("TERMINATE", into.Name)
		w.truth.checkTermination(workloadOf(into.Name), before.LastOperation().HookRunning())
		w.truth.terminated(workloadOf(into.Name), strings.Contains(before.LastOperation().Message, refused))
	}
	return nil
}

// change is one operation of a JSON patch.
type change struct {
	Op, Path string
	Value    json.RawMessage
}

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

func (w *world) patchNodes(name string, patch []byte) error {
	live, nodes := w.workflows.live[name], wfv1.Nodes{}
	if live == nil {
		return errNotFound
	}
	for _, change := range decode[[]change](patch) {
		if node, isNode := strings.CutPrefix(change.Path, "/status/nodes/"); isNode {
			nodes[node] = decode[wfv1.NodeStatus](change.Value)
		} else if change.Path == "/metadata/resourceVersion" && decode[string](change.Value) != live.ResourceVersion {
			return errConflict
		}
	}
	w.editWorkflow(name, func(wf *wfv1.Workflow) { maps.Copy(wf.Status.Nodes, nodes) })
	return nil
}

func (c apiClient) Status() client.SubResourceWriter { return statusClient{apiClient: c} }

type statusClient struct {
	client.SubResourceWriter
	apiClient apiClient
}

func (s statusClient) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	w := s.apiClient.w
	if !s.apiClient.mayWrite() {
		return errCrashed
	}
	live := w.graphs.live[graphName]
	for _, change := range decode[[]change](must(patch.Data(object))) {
		switch change.Path {
		case "/metadata/uid":
			if decode[types.UID](change.Value) != live.UID {
				return errConflict
			}
		case "/status/lastRun":
			if live.Status.Conditions == nil || decode[int64](change.Value) != live.Status.LastRun {
				return errConflict
			}
		default:
			status := decode[v1alpha1.AppGraphStatus](change.Value)
			w.editGraph(func(graph *v1alpha1.AppGraph) { graph.Status = status })
			object.SetResourceVersion(w.graphs.live[graphName].ResourceVersion)
			w.statusStored(live.Status, status)
		}
	}
	return nil
}
