package scale

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

// server is the API server and the controller's cache of it. It has only the calls that the controller makes.
type server struct {
	client.Client
	version   int
	apps      []argoapi.Application
	places    map[string]int
	project   argoapi.AppProject
	graph     v1alpha1.AppGraph
	workflows map[string]*wfv1.Workflow
	// asked are the places of the apps that have been written to since Argo CD last looked.
	asked []int
	// writes counts all, and largest is the size of the largest object.
	writes, largest int
}

var errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

func (s *server) touch(object metav1.Object) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
}

func (s *server) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch into := object.(type) {
	case *v1alpha1.AppGraph:
		*into = s.graph
	case *argoapi.AppProject:
		*into = s.project
	case *wfv1.Workflow:
		if s.workflows[key.Name] == nil {
			return errNotFound
		}
		*into = *s.workflows[key.Name]
	default:
		return errNotFound
	}
	return nil
}

func (s *server) List(_ context.Context, objects client.ObjectList, _ ...client.ListOption) error {
	switch into := objects.(type) {
	case *argoapi.ApplicationList:
		into.Items = slices.Clone(s.apps)
	case *argoapi.AppProjectList:
		into.Items = []argoapi.AppProject{s.project}
	case *v1alpha1.AppGraphList:
		into.Items = []v1alpha1.AppGraph{s.graph}
	case *wfv1.WorkflowList:
		for _, wf := range s.workflows {
			into.Items = append(into.Items, *wf)
		}
	case *metav1.PartialObjectMetadataList:
		if into.Kind == "AppGraphList" {
			into.Items = []metav1.PartialObjectMetadata{{ObjectMeta: s.graph.ObjectMeta}}
		}
	}
	return nil
}

func (s *server) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	s.writes, s.largest = s.writes+1, max(s.largest, len(must(json.Marshal(object))))
	if wf, isWorkflow := object.(*wfv1.Workflow); isWorkflow {
		wf.UID, wf.Status.Phase = types.UID(wf.Name), wfv1.WorkflowRunning
		wf.Status.Nodes = wfv1.Nodes{wf.Name: {ID: wf.Name, Name: wf.Name, Type: wfv1.NodeTypeDAG, Phase: wfv1.NodeRunning}}
		s.touch(wf)
		s.workflows[wf.Name] = wf
	}
	return nil
}

func (s *server) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	s.writes++
	delete(s.workflows, object.GetName())
	return nil
}

func (s *server) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	s.writes++
	return nil
}

// change is one operation of a JSON patch.
type change struct {
	Path  string
	Value json.RawMessage
}

func (s *server) Patch(_ context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if isTrial := len(options) > 0; isTrial {
		return errors.New("AppGraph argocd/fleet holds this app")
	}
	s.writes++
	data := must(patch.Data(object))
	switch into := object.(type) {
	case *argoapi.Application:
		*into = s.patchApp(s.places[into.Name], patch.Type(), data)
	case *argoapi.AppProject:
		patched := must(must(jsonpatch.DecodePatch(data)).Apply(must(json.Marshal(s.project))))
		s.project, s.largest = decode[argoapi.AppProject](patched), max(s.largest, len(patched))
		s.touch(&s.project)
	default:
		s.patchNodes(object.GetName(), data)
	}
	return nil
}

func (s *server) patchApp(place int, kind types.PatchType, data []byte) argoapi.Application {
	app := &s.apps[place]
	switch {
	case kind != types.MergePatchType:
		changes := decode[[]change](data)
		operation := decode[argoapi.Operation](changes[slices.IndexFunc(changes, func(c change) bool { return c.Path == "/operation" })].Value)
		app.Operation, app.Status.OperationState = &operation, nil
	case decode[argoapi.Application](data).Status.OperationState != nil:
		// It disarms a probe.
		*app = decode[argoapi.Application](must(jsonpatch.MergePatch(must(json.Marshal(app)), data)))
		app.Trim()
	default:
		app.Annotations = maps.Clone(app.Annotations)
		maps.Copy(app.Annotations, decode[metav1.PartialObjectMetadata](data).Annotations)
	}
	s.touch(app)
	s.asked = append(s.asked, place)
	return *app.DeepCopy()
}

// patchNodes also does what the engine would: it ends a Workflow whose tasks have all ended.
func (s *server) patchNodes(name string, data []byte) {
	wf := *s.workflows[name]
	wf.Status.Nodes = maps.Clone(wf.Status.Nodes)
	for _, change := range decode[[]change](data) {
		if node, isNode := strings.CutPrefix(change.Path, "/status/nodes/"); isNode {
			wf.Status.Nodes[node] = decode[wfv1.NodeStatus](change.Value)
		} else if change.Path == "/status/compressedNodes" {
			wf.Status.Nodes, wf.Status.CompressedNodes = nil, decode[string](change.Value)
		}
	}
	isOpen := func(task workflow.Task) bool { return task.App != "" && !task.Ended() }
	if !slices.ContainsFunc(must(workflow.Tasks(&wf)), isOpen) {
		wf.Status.Phase = wfv1.WorkflowSucceeded
		s.largest = max(s.largest, len(must(json.Marshal(wf))))
	}
	s.touch(&wf)
	s.workflows[name] = &wf
}

func (s *server) Status() client.SubResourceWriter { return statusWriter{server: s} }

type statusWriter struct {
	client.SubResourceWriter
	server *server
}

func (w statusWriter) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	s, data := w.server, must(patch.Data(object))
	changes := decode[[]change](data)
	s.graph.Status = decode[v1alpha1.AppGraphStatus](changes[len(changes)-1].Value)
	s.writes, s.largest = s.writes+1, max(s.largest, len(data))
	s.touch(&s.graph)
	object.SetResourceVersion(s.graph.ResourceVersion)
	return nil
}
