package check

import (
	"context"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// program is one of Argo's controllers, and the oldest and newest versions that have been tested.
type program struct{ name, command, oldest, newest string }

var (
	argoCD        = program{"Argo CD", "argocd-application-controller", "2.14", "3.5"}
	argoWorkflows = program{"Argo Workflows", "workflow-controller", "3.7", "4.1"}
)

// workload is a container of a Deployment or a StatefulSet.
type workload struct {
	namespace string
	corev1.Container
}

// workloads returns none without the right to list them.
func (c *checker) workloads(ctx context.Context) (found []workload) {
	deployments, sets := &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}
	_, _ = c.client.List(ctx, deployments), c.client.List(ctx, sets)
	add := func(namespace string, pod corev1.PodSpec) {
		for _, container := range pod.Containers {
			found = append(found, workload{namespace, container})
		}
	}
	for i := range deployments.Items {
		add(deployments.Items[i].Namespace, deployments.Items[i].Spec.Template.Spec)
	}
	for i := range sets.Items {
		add(sets.Items[i].Namespace, sets.Items[i].Spec.Template.Spec)
	}
	return found
}

// among finds the program by its command, whatever its workloads are called.
func (p program) among(workloads []workload) []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool {
		return !slices.ContainsFunc(slices.Concat(w.Command, w.Args), func(word string) bool { return strings.HasSuffix(word, p.command) })
	})
}

// agents finds argocd-agent by its image, which its control plane and its agents share.
func (c *checker) agents(workloads []workload) {
	if slices.ContainsFunc(workloads, func(w workload) bool { return strings.HasPrefix(path.Base(w.Image), "argocd-agent") }) {
		c.add("agent", Warning, argoapi.AgentUnsupported+"; it runs in this cluster", "Keep the apps that it relays out of every AppGraph and workflow.")
	}
}

func imageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return image[strings.LastIndexByte(image, ':')+1:]
}

func (c *checker) versions(p program, running []workload) {
	remedy := "syncdag is tested with " + p.oldest + " to " + p.newest + "; try a suspended AppGraph first."
	if len(running) == 0 {
		c.add("version", Warning, "no workload runs "+p.command+", so the version of "+p.name+" is unknown", remedy)
	}
	for _, w := range running {
		tag := imageTag(w.Image)
		found, err := version.ParseMajorMinor(tag)
		if err != nil || found.LessThan(version.MustParseMajorMinor(p.oldest)) || found.GreaterThan(version.MustParseMajorMinor(p.newest)) {
			c.add("version", Warning, p.name+" "+tag+" has not been tested", remedy)
		} else {
			c.add("version", Passed, p.name+" is "+tag, "")
		}
	}
}
