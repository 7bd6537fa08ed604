// Package cli has the commands of syncdag: their flags, and what they print.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the kubeconfigs that kubectl takes
	"sigs.k8s.io/controller-runtime/pkg/log"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Exit codes.
const (
	exitFailed   = 1
	exitBadInput = 2
)

// exitError ends the program with a code. With no cause, all has been said already.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

var errReported = exitError{code: exitFailed}

func badInput(format string, args ...any) error {
	return exitError{exitBadInput, fmt.Errorf(format, args...)}
}

// Execute runs the command that args name, and returns its exit code. The end of ctx interrupts it.
func Execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &cli{stdin: stdin, stdout: stdout, stderr: stderr}
	root := c.root()
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl syncdag"}
	}
	root.SetArgs(args[1:])
	command, err := c.executeUntilSignal(ctx, root)
	exit, faults := exitError{exitFailed, err}, ordering.Faults(nil)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errInterrupted):
		c.sayf("syncdag: %v", err)
		return exitFailed
	case errors.As(err, &faults):
		c.sayf("%s", faults.Error())
		return exitBadInput
	case !c.started:
		c.sayf("syncdag: %v\nSee `%s --help`.", err, command.CommandPath())
		return exitBadInput
	}
	if errors.As(err, &exit); exit.cause != nil {
		c.sayf("syncdag: %v", exit.cause)
	}
	return exit.code
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "syncdag",
		Short:         "Release Argo CD Applications in dependency order",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if command.Name() != "controller" {
				log.SetLogger(logr.Discard())
			} else {
				c.windsDown.Store(true)
			}
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			c.started = err == nil
			return err
		},
	}
	groupHelpByJob(root)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	c.addKubeFlags(root.PersistentFlags())
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Order:", []*cobra.Command{c.graph(), c.diff(), c.lint(), c.suggest(), c.generate()}},
		{"Release:", []*cobra.Command{c.run(), c.status(), c.why(), c.dashboard(), c.wait(), c.history(), c.approve(), c.retry(), c.stop(), c.suspend(), c.resume(), c.rollback(), c.skip(), c.bypass(), c.teardown()}},
		{"Set up:", []*cobra.Command{c.install(), c.extension(), c.adopt(), c.uninstall(), c.templates(), c.hold(), c.unhold(), c.check(), c.notify()}},
		{"In the cluster:", []*cobra.Command{c.controller(), c.step()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(c.version())
	return root
}
