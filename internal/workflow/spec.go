package workflow

import (
	"cmp"
	"maps"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/templates"
)

// spec wraps the tasks in a workflow, with the templates that they use.
func (d *dag) spec() wfv1.WorkflowSpec {
	options := d.options.Spec.Workflow
	spec := wfv1.WorkflowSpec{
		Entrypoint:         entrypoint,
		ServiceAccountName: cmp.Or(options.ServiceAccount, v1alpha1.DefaultServiceAccount),
		ImagePullSecrets:   options.ImagePullSecrets,
		NodeSelector:       options.NodeSelector,
		Tolerations:        options.Tolerations,
		Affinity:           options.Affinity,
		Templates:          append([]wfv1.Template{{Name: entrypoint, DAG: &wfv1.DAGTemplate{Tasks: d.tasks}}}, d.stages...),
	}
	if limit := d.options.Spec.Parallelism; limit > 0 && !d.hasExecutor() {
		spec.Parallelism = &limit
	}
	if options.ByReference {
		// The engine's default retries would ask again for a rejected approval, and such a spec cannot be changed later.
		spec.RetryStrategy = &wfv1.RetryStrategy{Limit: ptr.To(intstr.FromInt32(0))}
		spec.TemplateDefaults = &wfv1.Template{RetryStrategy: spec.RetryStrategy}
	}
	if _, used := d.used[JoinTemplate]; used {
		spec.Templates = append(spec.Templates, wfv1.Template{Name: JoinTemplate, Suspend: &wfv1.SuspendTemplate{Duration: "0"}})
	}
	spec.Templates = append(spec.Templates, d.localTemplates()...)
	if d.parts != nil {
		spec.Templates = append(spec.Templates, runTemplates()...)
	}
	if call := options.OnExit; call != nil {
		spec.OnExit = exitTemplate
		spec.Templates = append(spec.Templates, wfv1.Template{Name: exitTemplate, Steps: []wfv1.ParallelSteps{{Steps: []wfv1.WorkflowStep{{
			Name: "notify", TemplateRef: reference(*call),
			Arguments: wfv1.Arguments{Parameters: callArguments(*call, "status", "{{workflow.status}}")},
		}}}}})
	}
	if d.options.Trigger != "" {
		spec.Arguments.Parameters = []wfv1.Parameter{{Name: changedParameter, Value: wfv1.AnyStringPtr(ChangedAll)}}
		spec.Synchronization = &wfv1.Synchronization{Mutexes: []*wfv1.Mutex{{Name: "syncdag-" + d.options.name()}}}
	}
	return spec
}

func (d *dag) localTemplates() []wfv1.Template {
	if len(d.used) == 0 {
		return nil
	}
	var local []wfv1.Template
	library := templates.Library(d.options.Spec.Workflow.Image, "")
	if d.options.Spec.Workflow.PlatformUser {
		templates.LeaveUserToPlatform(library)
	}
	for _, template := range library.Spec.Templates {
		passed, used := d.used[template.Name]
		if !used {
			continue
		}
		if d.executes(template.Name) {
			// Every node repeats its inputs, so only those in use are declared.
			suspended := wfv1.Template{Name: template.Name, Suspend: &wfv1.SuspendTemplate{}}
			for _, parameter := range template.Inputs.Parameters {
				if passed[parameter.Name] {
					suspended.Inputs.Parameters = append(suspended.Inputs.Parameters, wfv1.Parameter{Name: parameter.Name, Default: parameter.Default})
				}
			}
			template = withOutcome(suspended)
		}
		local = append(local, template)
	}
	return local
}

// marks returns the labels and annotations by which the controller knows a Workflow.
func (d *dag) marks() (labels, annotations map[string]string) {
	labels = map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
	maps.Copy(labels, d.options.meta().Labels)
	if d.hasExecutor() {
		labels[v1alpha1.LabelSteps] = string(d.options.Spec.Steps)
		if limit := d.options.Spec.Parallelism; limit > 0 {
			annotations = map[string]string{v1alpha1.AnnotationParallelism: strconv.FormatInt(limit, 10)}
		}
	}
	return labels, annotations
}
