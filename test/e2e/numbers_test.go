package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// approveAtGate answers for the release that the app's gate asks about, whatever else is on offer.
func (w *world) approveAtGate(name, flags string, parts ...string) {
	w.Helper()
	w.eventually(name+" to be at its gate", func() bool { record := w.record(name); return record.AwaitsApproval() })
	w.syncdag(fmt.Sprintf("approve @-%s --release %d %s", name, w.record(name).Approval.Release, flags), 0, parts...)
}

func TestWhatAPersonHasSeenIsWhatIsApprovedAndReturnedTo(t *testing.T) {
	w := parallelWorld(t, "prod")
	first := w.withGatedProd()
	good := w.offer()
	// From the retry on, there are more runs than releases.
	w.rejectProd()
	w.syncdag("retry @ --detach", 0)
	w.awaitAsking(good)

	dryRun := w.begin("approve @-prod --dry-run")
	dryRun.ends(0)
	_, seen, _ := strings.Cut(dryRun.stderr.String(), "exactly this: syncdag ")
	bad := w.offer()
	w.syncdag("approve @-prod", 2, "several releases on offer", strings.TrimSpace(seen)+"  # "+good[:7])
	w.syncdag(seen, 0)
	w.syncdag("wait @ --revision "+good, 0)
	w.awaitAsking(bad)
	w.wantAt(2, "prod")
	w.syncdag("approve @-prod", 0)
	w.awaitReleased()

	var shown []string
	w.eventually("the history", func() bool {
		shown = regexp.MustCompile(`(?m)^(\d+) .* ` + good[:7] + ` +Released`).FindStringSubmatch(w.syncdag("history @", 0))
		return shown != nil
	})
	w.syncdag("rollback @ --to "+good[:7]+" --dry-run", 0, "Back to release "+shown[1])
	w.syncdag("rollback @ --to "+shown[1], 0)
	w.wantAt(2, "prod")
	w.syncdag("wait @ --revision "+bad, 1, "a rollback keeps the commit out", "was rolled back to "+good[:7])
	w.syncdag("wait @ --revision "+good, 0)
	w.syncdag("rollback @ --to "+strings.Repeat("f", 7), 2, "no release on record")
	w.syncdag("rollback @ --to "+first, 0)
	w.wantAt(1, "prod")
}
