package prometheus

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/common/model"

	"github.com/syncdag/syncdag/internal/standalone/gate/promql"
)

// reading is what the server says of a query at one moment. Its times are the server's.
type reading struct {
	at     time.Time
	series model.Vector
	// scraped holds, for each of the query's selectors that has data, when its most outdated series got its last sample.
	scraped map[string]time.Time
}

// read asks for the age of the data too, as a server that gets no more samples answers from its last ones for minutes.
// That comes first, so the values are no older than it says.
func (s *Server) read(ctx context.Context, query *promql.Query) (r reading, err error) {
	r.scraped = map[string]time.Time{}
	for _, selector := range query.Selectors() {
		oldest, err := s.query(ctx, "min(timestamp("+selector+"))")
		if err != nil {
			return r, err
		}
		if len(oldest) > 0 {
			r.scraped[selector], r.at = time.UnixMilli(int64(oldest[0].Value*1000)), oldest[0].Timestamp.Time()
		}
	}
	r.series, err = s.query(ctx, query.String())
	return r, err
}

// outdated returns the selector with the oldest data, and the time of that.
func (r reading) outdated() (selector string, scraped time.Time) {
	for candidate, at := range r.scraped {
		if selector == "" || at.Before(scraped) {
			selector, scraped = candidate, at
		}
	}
	return selector, scraped
}

// isNumber is false for what a division by zero gives.
func isNumber(sample *model.Sample) bool {
	return !math.IsNaN(float64(sample.Value)) && !math.IsInf(float64(sample.Value), 0)
}

func nameOf(sample *model.Sample) string {
	if len(sample.Metric) == 0 {
		return "the query"
	}
	return sample.Metric.String()
}
