package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestWhatAPersonTypesNamesExactlyOneOffer(t *testing.T) {
	commit := func(start string) string { return start + strings.Repeat("0", 40-len(start)) }
	record := v1alpha1.AppStatus{Approval: &v1alpha1.Asking{Offers: []v1alpha1.Offer{
		{Release: 1, Revisions: []string{"1.2.30", commit("abcd111")}},
		{Release: 2, Revisions: []string{"1.2.30", commit("abcd222")}},
		{Release: 3, Revisions: []string{"1.3.0", commit("abcd222")}},
		{Release: 4, Revisions: []string{"2.0.0", commit("eeee111")}, Spec: "one"},
		{Release: 5, Revisions: []string{"2.0.0", commit("eeee111")}, Spec: "other"},
	}}}
	for _, c := range []struct {
		typed   string
		release int64
		want    string
	}{
		{"abcd1", 0, "found 1"}, {"1.2.30,abcd222", 0, "found 2"}, {"1.3.0", 0, "found 3"}, {"abcd222", 2, "found 2"}, {"", 4, "found 4"},
		{"abcd", 0, "could be"}, {"abcd222", 0, "could be"}, {"2.0.0", 0, "could be"},
		{"1.2.3", 0, "cannot be approved"}, {"abc", 0, "cannot be approved"}, {"abcd111,", 0, "cannot be approved"}, {"abcd1", 2, "cannot be approved"},
	} {
		offer, err := Named(record, c.typed, c.release)
		got := fmt.Sprint("found ", offer.Release)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q of release %d: got %q, want %q", c.typed, c.release, got, c.want)
		}
	}
}
