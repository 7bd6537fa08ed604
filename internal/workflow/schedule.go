package workflow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	ordering "github.com/syncdag/syncdag/internal/order"
)

var (
	// The CRD of Argo Workflows 4 takes less than its cron library does: whole numbers after @every, and no zone or sign.
	scheduleWord   = regexp.MustCompile(`^@([a-z]+|every\s+(\d+(ns|us|µs|ms|s|m|h))+)$`)
	scheduleFields = regexp.MustCompile(`^[-\d*,/?]+(\s+[-\d*,/?]+){4}$`)

	letters  = regexp.MustCompile(`[A-Za-z]+`)
	weekdays = strings.Fields("sun mon tue wed thu fri sat")
	months   = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
)

// schedule writes days and months as numbers, since the CRD of Argo Workflows 4.0 takes no names.
func (o Options) schedule() string {
	return letters.ReplaceAllStringFunc(strings.TrimSpace(o.Schedule), func(word string) string {
		if day := slices.Index(weekdays, strings.ToLower(word)); day >= 0 {
			return strconv.Itoa(day)
		}
		if month := slices.Index(months, strings.ToLower(word)); month >= 0 {
			return strconv.Itoa(month + 1)
		}
		return word
	})
}

func (o Options) checkSchedule(c *ordering.Checker) {
	const example = `such as --schedule "0 2 * * *"`
	if o.kind() != KindCronWorkflow {
		if o.Schedule != "" || o.TimeZone != "" {
			c.Report("schedule", "only a CronWorkflow has one", "Add --kind CronWorkflow.")
		}
		return
	}
	if _, err := time.LoadLocation(o.TimeZone); err != nil {
		c.Report("timezone", err.Error(), "Name a zone such as Europe/Berlin.")
	}
	// The zone is looked for first, as the library panics on one with nothing after it.
	if strings.Contains(o.Schedule, "TZ=") {
		c.Report("schedule", fmt.Sprintf("%q has a time zone, which Argo Workflows 4 rejects", o.Schedule), "Give the zone with --timezone.")
	} else if _, err := cron.ParseStandard(strings.TrimSpace(o.Schedule)); err != nil {
		c.Report("schedule", err.Error(), "A CronWorkflow needs one, "+example+".")
	} else if !scheduleWord.MatchString(o.schedule()) && !scheduleFields.MatchString(o.schedule()) {
		c.Report("schedule", fmt.Sprintf("Argo Workflows 4 rejects %q", o.Schedule), "Use whole numbers with no sign, "+example+".")
	}
}
