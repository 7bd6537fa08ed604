package status

const (
	// messagesRoom is how many bytes of a status the messages of all its apps may take.
	messagesRoom = 200 << 10
	// wholeMessages is how many apps keep theirs in any case. One cause is usually behind all of them.
	wholeMessages = 20
)

// shortenMessages keeps the status from growing with the number of apps times their messages. Apps come in order, so root causes stay whole.
func (r Round) shortenMessages() {
	size, count := 0, 0
	for _, a := range r.Apps {
		texts, bytes := a.Record.TextSize()
		count, size = count+texts, size+bytes
	}
	if size <= messagesRoom {
		return
	}
	longest, whole := messagesRoom/count, 0
	for _, a := range r.Apps {
		if len(a.Record.Message)+len(a.Record.Pruning) > longest && whole < wholeMessages {
			whole++
		} else {
			a.Record.ShortenTexts(longest)
		}
	}
}
