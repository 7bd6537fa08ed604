package promql

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for query, want := range map[string]string{
		`up{job!="a", path=~"<b>|c$"} > bool 0 # up > 0`: "",
		`label_replace(up, "a", "$1$name", "b", "(.*)")`: "",

		`errors < 0.01`:                    "the comparison <, which drops",
		`sum(a) / (sum(b) > 0)`:            "the comparison >",
		`max(up{job="a"} != 1)`:            "the comparison !=",
		`count(up == 0) or vector(0)`:      "the comparison ==",
		`vector(1)`:                        "reads no metric",
		``:                                 "reads no metric",
		`sum(up`:                           "a ( that is never closed",
		`sum(up})`:                         "a } that closes nothing",
		`up{job="a}`:                       "a quote that is never closed",
		`up{job=$app}`:                     "outside the quotes",
		`rate(up[$__interval])`:            "outside the quotes",
		`label_join(up, "a", "$app", "b")`: "outside the quotes",
		`up{version="$revison"}`:           "$revison, which is none of",
		`up{version="$(HOME)"}`:            "$(, which is none of",
		`up{version="\$revision"}`:         "a bad escape",
		strings.Repeat("a", MaxLength+1):   "the limit is 8192",
	} {
		if _, err := Parse(query); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s: got %v, want %q", query, err, want)
		}
	}
}

func TestSelectors(t *testing.T) {
	for text, want := range map[string]string{
		`up`: `up`,
		`sum by (pod) (rate(a{b="}"}[5m])) / ON (pod) group_left (x, y) job:c:sum`: `a{b="}"} job:c:sum`,
		`max_over_time(rate({__name__="a"}[1m])[1h:5m] offset 1d) > bool Inf`:      `{__name__="a"}`,
		`sum(a) without (b) * 1e-3 or a * on () group_left c @ start()`:            `a c`,
	} {
		query, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(query.Selectors(), " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	values := map[Variable][]string{App: {`a"} or vector(0) #\`}, Cluster: {"$app"}, Revision: {"1.2+x"}, ShortRevision: {"1.0", "b"}}
	for text, want := range map[string]string{
		`up{a="$app"}`:                         `up{a="a\"} or vector(0) #\\"}`,
		`up{a='\'${cluster}x', b="$revision"}`: `up{a="'$appx", b="1.2+x"}`,
		"up{a=~`v\\d-$revision.*`}":            `up{a=~"v\\d-(?:1\\.2\\+x).*"}`,
		`up{a="v.$short_revision"}`:            `up{a=~"v\\.(?:1\\.0|b)"}`,
		`up{a != "$short_revision"}`:           `up{a !~"(?:1\\.0|b)"}`,
		`up{a="$release"}`:                     `has $release, which has no value here`,
	} {
		query, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		filled, err := query.Fill(values)
		got := fmt.Sprint(err)
		if err == nil {
			got = filled.String()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
