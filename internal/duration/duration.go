// Package duration reads the durations that people write, in specs, parameters and flags.
package duration

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const maxDays = 5000

// Max is the longest duration. Deadlines and backoffs are sums and multiples of durations, and must not overflow.
const Max = maxDays * 24 * time.Hour

// Examples ends a sentence that says how to write one.
const Examples = "90s, 10m, 1h30m or 2d"

var days = regexp.MustCompile(`[0-9.]+d`)

// Parse reads Go's durations, and d for 24 hours. It refuses one that is negative or longer than Max.
func Parse(text string) (time.Duration, error) {
	parsed, err := time.ParseDuration(days.ReplaceAllStringFunc(text, inHours))
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q is not a duration", text)
	case parsed < 0:
		return 0, fmt.Errorf("%q is negative", text)
	case parsed > Max:
		return 0, fmt.Errorf("%q is longer than the limit of %dd", text, maxDays)
	}
	return parsed, nil
}

// inHours turns 2d into 48h, and leaves what is no number as it is.
func inHours(text string) string {
	count, err := strconv.ParseFloat(text[:len(text)-1], 64)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(count*24, 'f', -1, 64) + "h"
}
