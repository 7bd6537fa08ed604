package prometheus

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prometheus/common/model"
)

// The stack's tests have a real Prometheus. These are for long times, and for answers that only other servers give.

// readingAt takes "a=0.5 b=NaN", "down", "none", "made-up", or "old=SECONDS" beside values.
func readingAt(now time.Time, text string) (reading, error) {
	r := reading{at: now, scraped: map[string]time.Time{"m": now}}
	for _, word := range strings.Fields(text) {
		name, written, _ := strings.Cut(word, "=")
		var value float64
		_, _ = fmt.Sscan(written, &value)
		switch name {
		case "down":
			return reading{}, errNoAnswer
		case "none":
		case "made-up":
			r.scraped = nil
		case "old":
			r.scraped["m"] = now.Add(-time.Duration(value) * time.Second)
		default:
			r.series = append(r.series, &model.Sample{Metric: model.Metric{"pod": model.LabelValue(name)}, Value: model.SampleValue(value)})
		}
	}
	return r, nil
}

func TestOnlyFreshAndCompleteDataHolds(t *testing.T) {
	// Readings are a minute apart, and must hold for two.
	for readings, want := range map[string]struct {
		verdict verdict
		why     string
	}{
		"a=0, a=1, a=0.5":                 {passed, `held for 2m0s: {pod="a"} is 0.5`},
		"none, a=NaN, a=0, a=0, a=0":      {passed, "held"},
		"a=0, down, down, a=0":            {passed, "held"},
		"a=0, a=0":                        {holding, "must hold"},
		"none, a=0, a=0":                  {holding, "must hold"},
		"a=0, down, down, down, a=0, a=0": {holding, "must hold"},
		"a=0, a=0 old=60, a=0 old=120":    {holding, "waits for newer data: the last sample of m is 2m0s old"},
		"a=0, a=0, down":                  {unknown, "no answer"},
		"a=0 old=200":                     {unknown, "stale data"},
		"a=0 made-up":                     {unknown, "none of the query's metrics has a series"},
		"a=0 b=NaN":                       {unknown, `no data: {pod="b"} is NaN`},
		"a=0 b=1.5":                       {failed, `{pod="b"} is 1.5, above the max of 1`},
		"a=0, a=0, a=-1":                  {failed, "below the min of 0"},
		"a=0, a=0, none":                  {failed, "no data: the query gives no series"},
		"a=0, a=0, a=NaN":                 {failed, "is NaN"},
		"a=0, a=0 b=0, a=0":               {failed, `{pod="b"} has gone`},
		"a=0 b=0, down, down, down, a=0":  {unknown, `{pod="b"} has gone`},
	} {
		h, now := &hold{Gate: Gate{Min: 0, Max: 1, Duration: 2 * time.Minute}}, time.Unix(1e9, 0)
		got, why := holding, ""
		for text := range strings.SplitSeq(readings, ",") {
			if got == passed || got == failed {
				t.Errorf("%s: ended early: %s", readings, why)
			}
			r, err := readingAt(now, text)
			got, why = h.judge(r, err)
			h.record(r, got)
			now = now.Add(time.Minute)
		}
		if got != want.verdict || !strings.Contains(why, want.why) {
			t.Errorf("%s: got %d, %q", readings, got, why)
		}
	}
	if isNumber(&model.Sample{Value: model.SampleValue(math.Inf(1))}) {
		t.Error("a division by zero would pass any min")
	}
}

func TestOddAnswersAreErrorsWithoutCredentials(t *testing.T) {
	const vector = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},`
	answers := map[string]string{
		"partial":   vector + `"value":[1,"0"]}]},"warnings":["a store is down"]}`,
		"histogram": vector + `"histogram":[1,{"count":"1","sum":"9","buckets":[[0,"1","2","1"]]}]}]}}`,
		"echo":      `{"status":"error","errorType":"bad_data","error":"who is s3cret?"}`,
	}
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/elsewhere":
			t.Error("a redirect was followed")
		case r.Header.Get("Authorization") != "Bearer s3cret" || r.Header.Get("X-Scope-OrgID") != "team":
			w.WriteHeader(http.StatusUnauthorized)
		case r.FormValue("query") == "redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			_, _ = fmt.Fprint(w, answers[r.FormValue("query")])
		}
	}))
	defer mock.Close()
	server, err := FromSecret(fstest.MapFS{"url": {Data: []byte(mock.URL)}, "token": {Data: []byte("s3cret\n")}, "org-id": {Data: []byte("team")}})
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{"partial": "a store is down", "histogram": "histogram_quantile", "echo": "who is …?", "redirect": "307"} {
		if _, err := server.query(t.Context(), query); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", query, err, want)
		}
	}
	mock.Close()
	if server, err = AtURL(mock.URL + "/t/s3cret/"); err != nil {
		t.Fatal(err)
	}
	if _, err := server.query(t.Context(), "up"); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("with the server away: %v", err)
	}
	if _, err := FromSecret(fstest.MapFS{"url": {Data: []byte("http://a:s3cret@b:c")}}); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Error(err)
	}
}
