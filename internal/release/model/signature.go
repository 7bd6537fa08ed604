package model

import (
	"cmp"
	"slices"
	"strings"
)

// Proven and Claimed follow a name, and say whether the API server has vouched for it.
const (
	Proven  = " (proven)"
	Claimed = " (claimed)"
)

// Signer is how a person's name is recorded.
func Signer(name string, proven bool) string {
	if proven {
		return name + Proven
	}
	return cmp.Or(Unproven(name), "an unknown user") + Claimed
}

// Signature is how a verdict is recorded.
func Signature(verdict, by, reason string) string {
	signature := verdict + " by " + by
	if reason != "" {
		signature += ": " + Unproven(reason)
	}
	return signature
}

// Unproven is for text that anyone may have written.
func Unproven(text string) string { return strings.ReplaceAll(text, Proven, Claimed) }

// Signed is a verdict, or the author of a request, with a name that is proven.
type Signed struct {
	Release int64
	Text    string
}

// NoteSigned tells the history of a text, if that has a proven name. The history believes no Workflow's word for one.
func (w *World) NoteSigned(release int64, text string) {
	if signed := (Signed{release, text}); strings.Contains(text, Proven) && !slices.Contains(w.Signed, signed) {
		w.Signed = append(w.Signed, signed)
	}
}
