package release

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestATypedRevisionNamesExactlyOneOffer(t *testing.T) {
	commit := func(start string) string { return start + strings.Repeat("0", 40-len(start)) }
	record := v1alpha1.AppStatus{Approval: &v1alpha1.Approval{Offers: []v1alpha1.Offer{
		{Revisions: []string{"1.2.30", commit("abcd111")}}, {Revisions: []string{"1.2.30", commit("abcd222")}}, {Revisions: []string{"1.3.0", commit("abcd222")}},
	}}}
	for typed, want := range map[string]string{
		"abcd1": "1.2.30 abcd111", "1.2.30,abcd222": "1.2.30 abcd222", "1.3.0": "1.3.0 abcd222",
		"abcd": "could be", "abcd222": "could be", "1.2.3": "cannot be approved", "abc": "cannot be approved", "abcd111,": "cannot be approved",
	} {
		revisions, err := Offered(record, typed)
		got := strings.Join(revisions, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
