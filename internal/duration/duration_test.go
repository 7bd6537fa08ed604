package duration

import (
	"strings"
	"testing"
	"time"
)

func TestADayIs24Hours(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1d": 24 * time.Hour,
		"1.5d": 36 * time.Hour, "2d12h": 60 * time.Hour, "1h1d": 25 * time.Hour, "5000d": Max,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%s is %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestWhatIsNoUsableDurationIsRefused(t *testing.T) {
	for cause, texts := range map[string][]string{
		"is not a duration": {"", "5", "d", "1 d", "1day", "1w", "1.2.3d", "1d-1h", "1e3d", "999999d"},
		"is negative":       {"-1h", "-1d"},
		"limit of 5000d":    {"5000d1s", "99999d"},
	} {
		for _, text := range texts {
			if got, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q is %s, %v; want %q", text, got, err, cause)
			}
		}
	}
}
