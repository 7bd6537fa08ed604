package review

import (
	"strings"
	"testing"
	"time"
)

func TestALongLineOfSettingsIsMaskedInLinearTime(t *testing.T) {
	// That takes a tenth of a second, and minutes if each setting's value is read.
	plain, began := strings.Repeat("size=1,", 50_000), time.Now()
	if got := maskedText(plain + "password=hunter2"); got != plain+"password="+masked {
		t.Errorf("it ends with %q", got[max(len(got)-40, 0):])
	}
	if took := time.Since(began); took > 15*time.Second {
		t.Errorf("it took %s", took)
	}
}
