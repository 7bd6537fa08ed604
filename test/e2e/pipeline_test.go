package e2e

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/test/stack"
)

// pipeline releases a world as a CI job would, with one `syncdag run` at a time and no controller.
type pipeline struct {
	*world
	steps string
	// command is the newest run, and ended is closed once that has.
	command *exec.Cmd
	ended   chan struct{}
}

func newPipeline(t *testing.T, steps string, declarations []string) *pipeline {
	p := &pipeline{world: newWorld(t, declarations...), steps: steps}
	p.start()
	p.launch("--live", "-l", "world="+p.id, "--name", p.id, "--steps", steps)
	return p
}

func (p *pipeline) launch(args ...string) {
	command, ended := cluster.Command("syncdag", append([]string{"run"}, args...)...), make(chan struct{})
	p.must(command.Start())
	p.Cleanup(func() { _ = command.Process.Kill() })
	go func() {
		_ = command.Wait() // the workloads tell how it went
		close(ended)
	}()
	p.command, p.ended = command, ended
}

func (p *pipeline) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// unfinished returns the name of the world's Workflow that has yet to end, or "".
func (p *pipeline) unfinished() string {
	list := &wfv1.WorkflowList{}
	p.must(stack.Poll(patience, func() error { return cluster.Client.List(p.Context(), list) }))
	i := slices.IndexFunc(list.Items, func(wf wfv1.Workflow) bool {
		return wf.GenerateName == p.id+"-" && !progress.Describe(&wf, time.Now()).Phase.Completed()
	})
	if i < 0 {
		return ""
	}
	return list.Items[i].Name
}

// release starts a run, or goes on with one whose command has died. While one is under way it does nothing.
func (p *pipeline) release() {
	if p.running() {
		return
	}
	switch name := p.unfinished(); {
	case name == "":
		p.launch("--live", "-l", "world="+p.id, "--name", p.id, "--steps", p.steps)
	case p.steps == "local":
		p.launch("--workflow", name)
	}
}

func (p *pipeline) kill() {
	_ = p.command.Process.Kill() // it may have ended
	<-p.ended
	p.release()
}

func (p *pipeline) await() {
	p.eventually("the pipeline to release the newest commit", func() bool {
		if slices.ContainsFunc(p.names, func(name string) bool { return !p.current(name) }) || p.unfinished() != "" {
			p.release()
			return false
		}
		return !p.running()
	})
}
