package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// How long a command may go on after a signal.
const (
	signalGrace = 2 * time.Second
	// windDownGrace outlasts the 30 s that the controller gives itself to stop.
	windDownGrace = 35 * time.Second
)

var errInterrupted = errors.New("interrupted")

// executeUntilSignal abandons a command that does not notice the end of ctx, as it computes or waits for input.
func (c *cli) executeUntilSignal(ctx context.Context, root *cobra.Command) (*cobra.Command, error) {
	var command *cobra.Command
	ended := make(chan error, 1)
	go func() {
		var err error
		command, err = root.ExecuteContextC(ctx)
		ended <- err
	}()
	select {
	case err := <-ended:
		return command, err
	case <-ctx.Done():
	}
	grace := signalGrace
	if c.windsDown.Load() {
		grace = windDownGrace
	}
	select {
	case err := <-ended:
		return command, err
	case <-time.After(grace):
		return root, errInterrupted
	}
}
