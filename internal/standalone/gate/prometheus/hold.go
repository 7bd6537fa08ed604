package prometheus

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/syncdag/syncdag/graph"
)

// maxAge is how old a sample may be. Prometheus advises scraping at least every two minutes.
const maxAge = 150 * time.Second

// maxMissed is how many readings in a row may tell nothing before the hold starts anew.
const maxMissed = 2

// hold follows one query from reading to reading.
type hold struct {
	Gate
	// since is when the present row of good readings began, or zero.
	since time.Time
	// missed counts the readings since the last good one.
	missed int
	// expected are the series that a good reading has had, and the selectors that the first had.
	expected graph.Set
}

// verdict is what a reading means for a hold.
type verdict int

const (
	// unknown speaks neither for the release nor against it.
	unknown verdict = iota
	holding
	passed
	failed
)

// judge says what a reading, or the error in its place, means.
func (h *hold) judge(r reading, err error) (verdict, string) {
	if errors.Is(err, errNoAnswer) {
		return unknown, err.Error()
	} else if err != nil {
		return failed, err.Error()
	}
	if why := h.outOfBounds(r); why != "" {
		return failed, why
	}
	switch why := h.missing(r); {
	case why != "" && h.since.IsZero():
		return unknown, "no data: " + why
	case why != "":
		return failed, "no data: " + why
	}
	selector, scraped := r.outdated()
	age := fmt.Sprintf("the last sample of %s is %s old", selector, r.at.Sub(scraped).Round(time.Second))
	value := fmt.Sprintf("%s is %s", nameOf(r.series[0]), r.series[0].Value)
	switch end := h.since.Add(h.Duration); {
	case r.at.Sub(scraped) > maxAge:
		return unknown, "stale data: " + age
	case h.since.IsZero() || r.at.Before(end):
		return holding, fmt.Sprintf("%s, and must hold for %s", value, h.Duration)
	case scraped.Before(end):
		return holding, "waits for newer data: " + age
	}
	return passed, fmt.Sprintf("held for %s: %s", h.Duration, value)
}

func (h *hold) outOfBounds(r reading) string {
	for _, sample := range r.series {
		switch value := float64(sample.Value); {
		case value > h.Max:
			return fmt.Sprintf("%s is %s, above the max of %v", nameOf(sample), sample.Value, h.Max)
		case value < h.Min:
			return fmt.Sprintf("%s is %s, below the min of %v", nameOf(sample), sample.Value, h.Min)
		}
	}
	return ""
}

// missing says what a reading lacks, or returns "".
func (h *hold) missing(r reading) string {
	if len(r.series) == 0 {
		return "the query gives no series"
	}
	// A query can make up a value, as with `or vector(0)`.
	if len(r.scraped) == 0 {
		return "none of the query's metrics has a series"
	}
	present := graph.SetOf(slices.Collect(maps.Keys(r.scraped))...)
	for _, sample := range r.series {
		if !isNumber(sample) {
			return fmt.Sprintf("%s is %s", nameOf(sample), sample.Value)
		}
		present[nameOf(sample)] = true
	}
	for _, name := range h.expected.Sorted() {
		if !present[name] {
			return name + " has gone"
		}
	}
	return ""
}

// record enters a reading that has not ended the hold.
func (h *hold) record(r reading, v verdict) {
	if v == unknown {
		if h.missed++; h.missed > maxMissed {
			h.since = time.Time{}
		}
		return
	}
	h.missed = 0
	if h.since.IsZero() {
		h.since = r.at
	}
	if h.expected == nil {
		h.expected = graph.SetOf(slices.Collect(maps.Keys(r.scraped))...)
	}
	for _, sample := range r.series {
		h.expected[nameOf(sample)] = true
	}
}
