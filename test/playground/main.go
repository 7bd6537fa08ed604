// Command playground opens a shell on the local stack, in a checkout of the shop example, for docs/tutorial.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"time"

	"github.com/syncdag/syncdag/test/stack"
)

// playground is a cluster in which Argo CD has deployed the shop by itself, and that lacks syncdag.
type playground struct {
	*stack.Stack
	repo *stack.Repo
	// dashboard is the address of `syncdag dashboard`.
	dashboard string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "playground:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p, err := open(ctx)
	if err != nil {
		return err
	}
	defer p.Stop()
	fmt.Println("This shell has a cluster of its own, with Argo CD and Argo Workflows. Follow docs/tutorial.md; `exit` removes it all.")
	fmt.Println("Watch it in a browser:", p.dashboard)
	// Ctrl-C is for the commands in the shell.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	shell := p.shell("--norc", "-i")
	shell.Stdin, shell.Stdout, shell.Stderr = os.Stdin, os.Stdout, os.Stderr
	// A shell exits as its last command did.
	if err, exited := shell.Run(), (&exec.ExitError{}); !errors.As(err, &exited) {
		return err
	}
	return nil
}

func open(ctx context.Context) (*playground, error) {
	cluster, err := stack.Start(stack.Options{QuickEngine: true})
	if err != nil {
		return nil, err
	}
	p := &playground{Stack: cluster}
	if err = p.deployShop(); err == nil {
		p.dashboard, err = p.startDashboard(ctx)
	}
	if err != nil {
		cluster.Stop()
		return nil, err
	}
	if !cluster.RealNode() {
		go p.startControllerOnceInstalled(ctx)
	}
	return p, nil
}

func (p *playground) deployShop() (err error) {
	if p.repo, err = p.NewExample("shop"); err != nil {
		return err
	}
	const deploy = `git config --global user.name reader && git config --global user.email reader@example.com && kubectl apply -f root.yaml &&
kubectl wait --timeout=10s --for=jsonpath={.status.health.status}=Healthy application/shop-database application/shop-staging application/shop-production &&
kubectl wait --timeout=10s --for=jsonpath={.status.operationState.phase}=Succeeded applications --all`
	return stack.Poll(3*time.Minute, func() error {
		if out, err := p.shell("-c", deploy).CombinedOutput(); err != nil {
			return fmt.Errorf("deploying the shop: %w\n%s", err, out)
		}
		return nil
	})
}

// startDashboard runs one until ctx ends, in the checkout, where it finds the commits that it shows.
func (p *playground) startDashboard(ctx context.Context) (address string, err error) {
	dashboard := p.Background("syncdag", "dashboard")
	dashboard.Dir = p.repo.Dir
	printed, err := dashboard.StdoutPipe()
	if err == nil {
		err = dashboard.Start()
	}
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = dashboard.Process.Kill() })
	if _, err := fmt.Fscan(printed, &address); err != nil {
		return "", fmt.Errorf("reading the dashboard's address: %w", err)
	}
	return address, nil
}

// startControllerOnceInstalled does what the stand-in node does for no Deployment: it runs the program.
func (p *playground) startControllerOnceInstalled(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		if _, err := p.Run("", "kubectl", "-n", "syncdag", "get", "deployment", "syncdag-controller"); err != nil {
			continue
		}
		if err := p.Install(); err != nil {
			fmt.Fprintln(os.Stderr, "playground: starting the controller:", err)
		}
		return
	}
}

func (p *playground) shell(args ...string) *exec.Cmd {
	shell := exec.Command("bash", args...)
	shell.Dir, shell.Env = p.repo.Dir, append(p.Env(), "PS1=playground$ ", "TERM="+cmp.Or(os.Getenv("TERM"), "dumb"))
	return shell
}
