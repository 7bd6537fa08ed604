package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// confirmFlag adds --yes, and returns a function that asks a question unless it was given.
func (c *cli) confirmFlag(command *cobra.Command) func(ctx context.Context, question string) error {
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	return func(ctx context.Context, question string) error {
		if *yes {
			return nil
		}
		if answer := c.prompt(ctx, question+" [y/N]"); slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return nil
		}
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
}

// prompt returns the line that is typed, or "" where none comes.
func (c *cli) prompt(ctx context.Context, question string) string {
	_, _ = fmt.Fprintf(c.stderr, "%s ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // the end of the input is no answer
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return ""
	case answer := <-answers:
		return answer
	}
}

// hasTerminal reports whether a person can see a question and answer it.
func (c *cli) hasTerminal() bool {
	in, inIsFile := c.stdin.(*os.File)
	out, outIsFile := c.stderr.(*os.File)
	return inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
}
