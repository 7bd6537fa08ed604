package argoapi

import "strings"

// OneLine makes a message fit for a node or a status.
func OneLine(message string) string {
	const longest = 600
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}
