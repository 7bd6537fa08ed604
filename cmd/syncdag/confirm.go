package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// confirmFlag adds --yes, and returns a function that asks a question unless it was given.
func (c *cli) confirmFlag(command *cobra.Command) func(ctx context.Context, question string) error {
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	return func(ctx context.Context, question string) error {
		if *yes {
			return nil
		}
		_, _ = fmt.Fprintf(c.stderr, "%s [y/N] ", question)
		answers := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(c.stdin).ReadString('\n') // no answer is a no
			answers <- line
		}()
		select {
		case <-ctx.Done():
		case answer := <-answers:
			if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
				return nil
			}
		}
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
}
