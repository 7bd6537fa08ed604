package review

import (
	"encoding/json"
	"strconv"
	"strings"
)

// longestValue is in characters.
const longestValue = 300

func changedValue(at field, before, after any) FieldChange {
	whole := written(before) + "\n" + written(after)
	isCredential := at.isCredential && !isA[bool](before) && !isA[bool](after) || hasCredentialBlock(whole)
	from, to := written(maskedValue(before)), written(maskedValue(after))
	switch {
	case at.hidden || isCredential || from == to:
		return FieldChange{Path: at.path, Hidden: true}
	case strings.Contains(from+to, "\n"):
		from, to = changedLines(written(before), written(after))
		return FieldChange{Path: at.path, From: from, To: to, IsText: true}
	}
	return FieldChange{Path: at.path, From: clipped(from, to), To: clipped(to, from)}
}

// written quotes a string only where it could be taken for something else, such as "1" or "".
func written(value any) string {
	switch typed := value.(type) {
	case absent:
		return ""
	case string:
		isAmbiguous := typed == "" || json.Valid([]byte(typed)) || strings.TrimSpace(typed) != typed
		if isAmbiguous && !strings.Contains(typed, "\n") {
			return strconv.Quote(typed)
		}
		return typed
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}

// changedLines leaves out those that both texts have. Where lines have only moved, it gives all from the first that has.
func changedLines(before, after string) (from, to string) {
	old, current := strings.Split(before, "\n"), strings.Split(after, "\n")
	removed, added := withoutEach(old, current), withoutEach(current, old)
	if removed == nil && added == nil {
		same := commonStart(old, current)
		removed, added = old[same:], current[same:]
	}
	return clippedLines(removed), clippedLines(added)
}

// withoutEach takes out one line for each of the others that is the same.
func withoutEach(lines, others []string) (left []string) {
	counts := map[string]int{}
	for _, line := range others {
		counts[line]++
	}
	for _, line := range lines {
		if counts[line]--; counts[line] < 0 {
			left = append(left, line)
		}
	}
	return left
}

func clippedLines(lines []string) string {
	var kept []string
	for _, line := range shortened(lines) {
		kept = append(kept, clipped(maskedText(line), ""))
	}
	return strings.Join(kept, "\n")
}

// clipped keeps the part of a long text in which it begins to differ from the other.
func clipped(text, other string) string {
	const context = 40
	runes := []rune(text)
	if len(runes) <= longestValue {
		return text
	}
	if start := commonStart(runes, []rune(other)) - context; start > 0 {
		runes = append([]rune("…"), runes[start:]...)
	}
	if len(runes) > longestValue {
		return string(runes[:longestValue]) + "…"
	}
	return string(runes)
}

func commonStart[T comparable](a, b []T) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
