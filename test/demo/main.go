// Command demo releases the Kyverno example on the local stack: first with a
// generated workflow, and then, after a commit, with the controller.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncdag/syncdag/test/stack"
)

var edges = []stack.Edge{{From: "priority-classes", To: "kyverno"}, {From: "kyverno", To: "kyverno-policies"}, {From: "kyverno", To: "overprovisioner"}}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	cluster, err := stack.Start(stack.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if cluster.RealNode() {
		fmt.Println("Kubernetes, Argo CD and Argo Workflows are running, with a real kubelet.")
	} else {
		fmt.Println("Kubernetes, Argo CD and Argo Workflows are running on loopback. Only the node is a stand-in.")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- release(ctx, cluster) }()
	select {
	case err = <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

func release(ctx context.Context, cluster *stack.Stack) error {
	repo, err := cluster.NewExample("kyverno")
	if err = errors.Join(err, cluster.Install()); err != nil {
		return err
	}
	began := time.Now()
	observer := cluster.Observe(ctx, func(name string, rollout stack.Rollout) {
		state := "● %s is rolling out release %d\n"
		if rollout.Ready.Order != 0 {
			state = "✔ %s is healthy at release %d\n"
		}
		fmt.Printf("%6.1fs "+state, time.Since(began).Seconds(), name, rollout.Release)
	}, schema.GroupVersionKind{Group: "scheduling.k8s.io", Version: "v1", Kind: "PriorityClass"}, schema.GroupVersionKind{Group: "kyverno.io", Version: "v1", Kind: "ClusterPolicy"})

	// Each command gets the output of the one before, as in a pipe, and none runs after an error.
	out := ""
	do := func(shown bool, name string, args ...string) {
		if err == nil && shown {
			fmt.Println("\n$", name, strings.ReplaceAll(strings.Join(args, " "), repo.Dir, "examples/kyverno"))
		}
		if err == nil {
			out, err = cluster.Run(out, name, args...)
		}
	}
	apps := filepath.Join(repo.Dir, "apps")
	do(false, "kubectl", "apply", "-f", apps)
	do(true, "syncdag", "graph", apps)
	fmt.Print(out)
	do(true, "syncdag", "generate", apps, "--steps", "runner")
	began = time.Now()
	do(true, "kubectl", "create", "-o", "name", "-f", "-")
	do(false, "kubectl", "-n", "syncdag", "wait", "--timeout=3m", "--for=jsonpath={.status.phase}=Succeeded", strings.TrimSpace(out))

	do(true, "kubectl", "apply", "-f", filepath.Join(repo.Dir, "appgraph.yaml"))
	do(false, "kubectl", "wait", "--timeout=1m", "--for=condition=Ready", "appgraph/kyverno")
	if err = errors.Join(err, repo.Replace(`release: "1"`, `release: "2"`), repo.Replace(":1\n", ":2\n")); err == nil {
		_, err = repo.Commit()
		fmt.Println("\nOne commit changes every app, and Argo CD notices it for the last ones first.")
	}
	began = time.Now()
	do(false, "kubectl", "annotate", "application", "kyverno-policies", "overprovisioner", "argocd.argoproj.io/refresh=normal")
	do(false, "kubectl", "wait", "--timeout=1m", "--for=condition=Ready=false", "appgraph/kyverno")
	do(false, "kubectl", "wait", "--timeout=3m", "--for=condition=Ready", "appgraph/kyverno")
	do(true, "syncdag", "status")
	if err != nil {
		return err
	}
	crossings := observer.Crossings(edges, nil)
	wrong := stack.OutOfOrder(crossings)
	fmt.Printf("%s\nWatching the workloads: %d edges crossed, %d out of order.\n", out, len(crossings), len(wrong))
	if len(wrong) > 0 || len(crossings) != 2*len(edges) {
		return fmt.Errorf("the release was incomplete or out of order: %v", wrong)
	}
	return nil
}
