package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/cli/engine"
	"github.com/syncdag/syncdag/internal/workflow"
)

// readEngines reads the settings of each running engine. Where none is in sight, its ConfigMap may be.
func (c *checker) readEngines(ctx context.Context, running []workload) (engines []engine.Engine) {
	if len(running) == 0 {
		stored := &corev1.ConfigMapList{}
		_ = c.client.List(ctx, stored, client.MatchingFields{"metadata.name": engine.DefaultConfigMap}) // finding none is reported below
		for i := range stored.Items {
			running = append(running, workload{namespace: stored.Items[i].Namespace})
		}
	}
	const unknown, remedy = "the engine's settings are unknown", "Run this as someone who may list Deployments and read the engine's ConfigMap."
	if len(running) == 0 {
		c.add("engine", Warning, unknown, remedy)
	}
	for _, w := range running {
		found, err := engine.Read(ctx, c.client, w.namespace, w.Container)
		if err != nil {
			c.add("engine", Warning, unknown+": "+err.Error(), remedy)
		} else {
			engines = append(engines, found)
		}
	}
	return engines
}

// engines tells what each engine that serves the workflows' namespace asks of a release.
func (c *checker) engines(ctx context.Context, engines []engine.Engine, leading bool) {
	serving := slices.DeleteFunc(slices.Clone(engines), func(e engine.Engine) bool { return !e.Serves(c.options.Namespace) })
	if len(serving) == 0 && len(engines) > 0 {
		c.add("engine", Failed, fmt.Sprintf("the engine serves only namespace %s, and not %s", engines[0].Managed, c.options.Namespace),
			"Use --workflow-namespace "+engines[0].Managed+", with `syncdag install` too, and set spec.workflow.namespace.")
	}
	for _, e := range serving {
		c.requirements(e)
		c.defaults(e)
		c.storage(e)
		c.pace(e, leading)
		c.lostReplies(e)
		c.podSecurity(ctx, e)
	}
}

func (c *checker) requirements(e engine.Engine) {
	if id := e.Config.InstanceID; id != "" {
		c.add("engine", Warning, "the engine in "+e.Namespace+" has the instanceID "+id+", and ignores other Workflows",
			"Give `generate` and `run` --instance-id "+id+", and AppGraphs spec.workflow.instanceID.")
	}
	if e.NeedsReference() {
		c.add("engine", Warning, "the engine has templateReferencing: "+e.Config.WorkflowRestrictions.TemplateReferencing,
			"Give `generate` and `run` --by-reference, and AppGraphs spec.workflow.byReference.")
	}
	if e.Managed != "" {
		c.add("engine", Warning, "the engine is namespaced, so it may be unable to read the library",
			"Give `generate` and `run` --inline and --image, and AppGraphs spec.workflow.inline and image; or use controller steps.")
	}
}

func (c *checker) defaults(e engine.Engine) {
	spec := e.Config.WorkflowDefaults.Spec
	if spec.RetryStrategy != nil || spec.TemplateDefaults != nil && spec.TemplateDefaults.RetryStrategy != nil {
		c.add("engine", Passed, "the default retryStrategy applies to generated workflows, but not to an AppGraph's runs or after a rejection", "")
	}
	if spec.TTLStrategy != nil {
		c.add("engine", Passed, "the default ttlStrategy applies to generated workflows; an AppGraph's runs follow its runHistory", "")
	}
	if spec.PodGC != nil {
		c.add("engine", Passed, "the default podGC removes the logs of steps; their last lines stay in the Workflow", "")
	}
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil {
		c.add("engine", Warning, fmt.Sprintf("the default activeDeadlineSeconds ends a Workflow after %s, which fails a generated one, or an AppGraph's gate that is a pod", time.Duration(*seconds)*time.Second),
			"Make it longer than your longest release.")
	}
}

func (c *checker) storage(e engine.Engine) {
	if format := e.Variable("WORKFLOW_COMPRESSION_ALGORITHM"); slices.Contains([]string{"zstd", "brotli"}, format) {
		c.add("engine", Passed, "the engine compresses large Workflows with "+format+", which syncdag reads", "")
	}
	switch {
	case e.AlwaysOffloads():
		c.add("engine", Failed, "the engine offloads the nodes of every Workflow to a database (nodeStatusOffLoad), where syncdag cannot read them",
			"Unset ALWAYS_OFFLOAD_NODE_STATUS on workflow-controller.")
	case e.Config.Persistence.NodeStatusOffload:
		c.add("engine", Passed, "the engine has nodeStatusOffLoad, but only for Workflows larger than those that syncdag submits", "")
	}
}

func (c *checker) pace(e engine.Engine, leading bool) {
	const lower = "set DEFAULT_REQUEUE_TIME=1s on workflow-controller."
	slow := fmt.Sprintf("the engine notices a finished gate or pod step only after %s", e.RequeueTime())
	running, err := version.ParseMajorMinor(imageTag(e.Container.Image))
	switch {
	case e.RequeueTime() <= 2*time.Second, err == nil && running.Major() < 4 && leading:
		c.add("engine", Passed, "finished steps are noticed quickly", "")
	case err != nil:
		c.add("engine", Warning, slow+", unless it is Argo Workflows 3 and the controller or `syncdag run` nudges it", "To be sure, "+lower)
	case running.Major() < 4:
		c.add("engine", Warning, slow, "Run the controller or use `syncdag run`, which both nudge it, or "+lower)
	default:
		c.add("engine", Warning, slow+", and Argo Workflows 4 cannot be nudged", "To shorten that, "+lower)
	}
}

// lostReplies warns of the versions that runs.Stamp describes.
func (c *checker) lostReplies(e engine.Engine) {
	running, err := version.ParseGeneric(imageTag(e.Container.Image))
	for _, flawed := range []struct{ first, mended string }{{"3.7.8", "3.7.16"}, {"4.0.0", "4.0.7"}} {
		if err == nil && running.AtLeast(version.MustParseGeneric(flawed.first)) && running.LessThan(version.MustParseGeneric(flawed.mended)) {
			c.add("engine", Warning, "the engine can lose track of a Workflow when its connection to the API server breaks",
				"Upgrade Argo Workflows to "+flawed.mended+" or later. Until then, restart workflow-controller if a run stands still.")
		}
	}
}

func (c *checker) podSecurity(ctx context.Context, e engine.Engine) {
	namespace := &corev1.Namespace{}
	_ = c.client.Get(ctx, client.ObjectKey{Name: c.options.Namespace}, namespace) // one that cannot be read has no label to go by
	if namespace.Labels["pod-security.kubernetes.io/enforce"] == "restricted" && !e.ExecutorIsRestricted() {
		c.add("engine", Warning, "namespace "+namespace.Name+" enforces the restricted Pod Security level, which Argo's executor does not meet, so no pod step can start",
			"Use controller steps, or add to the engine's ConfigMap: executor: {securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}")
	}
}

// graphsHaveEngines fails for each AppGraph whose runs no engine would carry out.
func (c *checker) graphsHaveEngines(engines []engine.Engine, graphs []v1alpha1.AppGraph) {
	for i := range graphs {
		name, options := "AppGraph "+graphs[i].Name, graphs[i].Spec.Workflow
		namespace := workflow.Namespace(graphs[i].Spec)
		own := slices.IndexFunc(engines, func(e engine.Engine) bool {
			return e.Serves(namespace) && strings.TrimSpace(e.Config.InstanceID) == options.InstanceID
		})
		switch {
		case len(engines) == 0:
		case own < 0:
			c.add("engine", Failed, fmt.Sprintf("no engine takes the runs of %s, in namespace %s with the instanceID %q", name, namespace, options.InstanceID),
				"Set its spec.workflow.namespace and instanceID to the engine's.")
		case engines[own].NeedsReference() && !options.ByReference:
			c.add("engine", Failed, "the engine refuses the runs of "+name, "Set its spec.workflow.byReference.")
		}
	}
}
