package status

import (
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

const (
	// messagesRoom is how many bytes of a status the messages of all its apps may take.
	messagesRoom = 200 << 10
	// wholeMessages is how many apps keep theirs in any case. One cause is usually behind all of them.
	wholeMessages = 20
)

func textsOf(rec *v1alpha1.AppStatus) []*string {
	texts := []*string{&rec.Message, &rec.Pruning}
	if rec.Failure != nil {
		texts = append(texts, &rec.Failure.Message)
	}
	if rec.Approval != nil {
		texts = append(texts, &rec.Approval.Rejection)
	}
	return texts
}

// shortenMessages keeps the status from growing with the number of apps times their messages. Apps come in order, so root causes stay whole.
func (r Round) shortenMessages() {
	size, count := 0, 0
	for _, a := range r.Apps {
		for _, text := range textsOf(&a.Record.AppStatus) {
			size, count = size+len(*text), count+min(len(*text), 1)
		}
	}
	if size <= messagesRoom {
		return
	}
	longest, whole := messagesRoom/count, 0
	for _, a := range r.Apps {
		rec := &a.Record.AppStatus
		if len(rec.Message)+len(rec.Pruning) > longest && whole < wholeMessages {
			whole++
			continue
		}
		// Earlier rounds share the failure.
		rec.Failure = rec.Failure.DeepCopy()
		for _, text := range textsOf(rec) {
			if len(*text) > longest+len(ellipsis) {
				*text = strings.ToValidUTF8((*text)[:longest], "") + ellipsis
			}
		}
	}
}

const ellipsis = "…"
