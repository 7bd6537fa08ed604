package record_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

// passed is an app that has passed the releases 1 to 3, and has an attempt at 4.
func passed() *record.Record {
	r := &record.Record{}
	r.Passed, r.Deployed = record.Releases{1, 2, 3}, 3
	r.BeginAttempt(&record.Attempt{Release: 4})
	return r
}

func TestWhatATransitionLeavesPassed(t *testing.T) {
	live := record.Releases{1, 2, 3, 4, 5}
	for name, c := range map[string]struct {
		change   func(*record.Record)
		passed   record.Releases
		deployed int64
	}{
		"a pass":                        {func(r *record.Record) { r.PassRelease(5, live, false) }, record.Releases{1, 2, 3, 5}, 3},
		"a pass for those it skipped":   {func(r *record.Record) { r.PassRelease(5, live, true) }, live, 3},
		"a pass of a retired release":   {func(r *record.Record) { r.PassRelease(9, live, false) }, record.Releases{1, 2, 3}, 3},
		"a failure":                     {func(r *record.Record) { r.Fail(v1alpha1.Failure{}) }, nil, 3},
		"an interruption":               {(*record.Record).Interrupt, nil, 5},
		"a request to run":              {func(r *record.Record) { r.Ask(record.Asked{Release: 3}) }, record.Releases{1, 2}, 3},
		"a request to roll back":        {func(r *record.Record) { r.BeginUndoToRevision(record.Undo{}) }, record.Releases{1, 2, 3}, 3},
		"the start of a rollback":       {func(r *record.Record) { r.BeginUndo(record.Undo{To: 1}, nil) }, nil, 3},
		"the sync of a rollback":        {func(r *record.Record) { r.RollBack([]string{"c0"}, 5, 1) }, nil, 5},
		"an older release than it has":  {func(r *record.Record) { r.TakeNoneBefore(2) }, record.Releases{1, 2, 3}, 3},
		"a difference that is observed": {func(r *record.Record) { r.SeeDifference(4) }, record.Releases{1, 2, 3}, 3},
	} {
		r := passed()
		shared := r.Passed
		c.change(r)
		if !slices.Equal(r.Passed, c.passed) || r.Deployed != c.deployed {
			t.Errorf("%s: has passed %v, and takes none before %d", name, r.Passed, r.Deployed)
		}
		if !slices.Equal(shared, passed().Passed) {
			t.Errorf("%s changes what the round before has stored", name)
		}
	}
}

func TestAPassClearsAFailureButNoVerdictOnALaterRelease(t *testing.T) {
	for name, c := range map[string]struct {
		failure v1alpha1.Failure
		stays   bool
	}{
		"a failed sync of a later release": {v1alpha1.Failure{Release: 5}, false},
		"a verdict on that release":        {v1alpha1.Failure{Release: 4, Final: true}, false},
		"a verdict on a later release":     {v1alpha1.Failure{Release: 5, Final: true}, true},
	} {
		r := passed()
		r.Fail(c.failure)
		r.PassAttempt(true)
		if r.IsSound() == c.stays {
			t.Errorf("%s: the failure is %+v", name, r.Failure)
		}
	}
}

func TestWhichOffersStay(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*record.Record)
		// want has a star for an approval.
		want string
	}{
		"an approval takes the place of another": {func(r *record.Record) { r.Grant(5, "one"); r.Grant(3, "two") }, "3* 4 5"},
		"a pass voids those up to its own":       {func(r *record.Record) { r.PassAttempt(true) }, "5"},
		"a rollback voids all":                   {func(r *record.Record) { r.RollBack([]string{"c0"}, 5, 1) }, ""},
	} {
		r := passed()
		r.PutQuestion(&v1alpha1.Asking{Offers: []v1alpha1.Offer{{Release: 3}, {Release: 4}, {Release: 5}}})
		c.change(r)
		var got []string
		for _, offer := range r.Offers() {
			got = append(got, fmt.Sprint(offer.Release, strings.Repeat("*", min(len(offer.Approved), 1))))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
