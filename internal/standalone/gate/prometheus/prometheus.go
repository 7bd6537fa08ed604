// Package prometheus is the gate that passes once a query has stayed within bounds for a time.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/syncdag/syncdag/internal/standalone/gate/promql"
)

// Gate says what must hold.
type Gate struct {
	// Min and Max are themselves within bounds. One that is not wanted is infinite.
	Min, Max float64
	// Timeout is the time that it may take beyond Duration.
	Duration, Interval, Timeout time.Duration
}

// Run returns once all the queries have held, or one has not. The queries are keyed by a label for their lines, which may be empty.
// It may call report from several goroutines.
func (g Gate) Run(ctx context.Context, server *Server, queries map[string]*promql.Query, report func(string)) error {
	group, ctx := errgroup.WithContext(ctx)
	for label, query := range queries {
		if label != "" {
			label += ": "
		}
		group.Go(func() error {
			if err := g.follow(ctx, server, query, func(line string) { report(label + line) }); err != nil {
				return fmt.Errorf("%s%w", label, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (g Gate) follow(ctx context.Context, server *Server, query *promql.Query, report func(string)) error {
	report("asks " + query.String())
	h := &hold{Gate: g}
	for deadline := time.Now().Add(g.Duration + g.Timeout); ; {
		r, err := server.read(ctx, query)
		verdict, why := h.judge(r, err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case verdict == failed:
			return errors.New(why)
		case verdict == passed:
			report(why)
			return nil
		}
		h.record(r, verdict)
		// A hold that has yet to begin needs all of its duration.
		if left := time.Until(deadline); left <= 0 || h.since.IsZero() && left <= g.Duration {
			return fmt.Errorf("timed out: %s", why)
		}
		report(why)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(g.Interval, time.Until(deadline))):
		}
	}
}
