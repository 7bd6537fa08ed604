package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

// programs finds Argo's controllers by their commands, whatever their workloads are called.
func (c *checker) programs(ctx context.Context, leading bool) {
	deployments, sets := &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}
	// Without the right to list them, the versions are reported as unknown.
	_, _ = c.client.List(ctx, deployments), c.client.List(ctx, sets)
	var containers []corev1.Container
	for i := range deployments.Items {
		containers = append(containers, deployments.Items[i].Spec.Template.Spec.Containers...)
	}
	for i := range sets.Items {
		containers = append(containers, sets.Items[i].Spec.Template.Spec.Containers...)
	}
	c.program(containers, "Argo CD", "argocd-application-controller", "2.14", "3.2")
	engine := c.program(containers, "Argo Workflows", "workflow-controller", "3.7", "3.7")

	requeue := 10 * time.Second
	for _, variable := range engine.Env {
		if set, err := time.ParseDuration(variable.Value); variable.Name == "DEFAULT_REQUEUE_TIME" && err == nil {
			requeue = set
		}
	}
	if !leading && requeue > 2*time.Second {
		c.add("engine", Warning, fmt.Sprintf("the engine notices a finished step only after %s", requeue),
			"Run the controller or use `syncdag run`, which both nudge it, or set DEFAULT_REQUEUE_TIME=1s on workflow-controller.")
		return
	}
	c.add("engine", Passed, "finished steps are noticed quickly", "")
}

func (c *checker) program(containers []corev1.Container, name, command, oldest, newest string) corev1.Container {
	found := slices.IndexFunc(containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(slices.Concat(container.Command, container.Args), func(word string) bool { return strings.HasSuffix(word, command) })
	})
	remedy := "syncdag is tested with " + strings.TrimSuffix(oldest+" to "+newest, " to "+oldest) + "; try a suspended AppGraph first."
	if found < 0 {
		c.add("version", Warning, "no workload runs "+command+", so the version of "+name+" is unknown", remedy)
		return corev1.Container{}
	}
	image, _, _ := strings.Cut(containers[found].Image, "@")
	tag := image[strings.LastIndexByte(image, ':')+1:]
	running, err := version.ParseMajorMinor(tag)
	if err != nil || running.LessThan(version.MustParseMajorMinor(oldest)) || running.GreaterThan(version.MustParseMajorMinor(newest)) {
		c.add("version", Warning, name+" "+tag+" has not been tested", remedy)
	} else {
		c.add("version", Passed, name+" is "+tag, "")
	}
	return containers[found]
}
