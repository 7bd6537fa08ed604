// Command demo adopts the shop example on the local stack, and promotes two commits through its gates.
// With the argument "fleet" it takes the rings example through an outage and a bad release.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/syncdag/syncdag/test/stack"
)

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
	story := tell
	if slices.Contains(os.Args[1:], "fleet") {
		story = tellOfFleet
	}
	go func() { done <- story(ctx, cluster) }()
	select {
	case err = <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}
