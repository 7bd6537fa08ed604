package record

import (
	"cmp"
	"regexp"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// One of these follows each name, and says who has checked it: the API server, Argo CD, or nobody.
const (
	Proven     = " (proven)"
	FromArgoCD = " (vouched for by Argo CD)"
	Claimed    = " (claimed)"
)

var checkedMark = regexp.MustCompile(`\((proven|vouched for by Argo CD)\)`)

// Signer is how a person's name is recorded.
func Signer(name string, proven bool) string {
	if proven {
		return name + Proven
	}
	return cmp.Or(Unproven(name), "an unknown user") + Claimed
}

// ArgoCDSigner is how the name of a user of Argo CD is recorded. byController says that the controller is proven to have passed it on.
func ArgoCDSigner(name string, byController bool) string {
	if byController {
		return Unproven(name) + FromArgoCD
	}
	return Signer(name, false)
}

// Signature is how a verdict is recorded.
func Signature(verdict, by, reason string) string {
	signature := verdict + " by " + by
	if reason != "" {
		signature += ": " + Unproven(reason)
	}
	return signature
}

// Unproven is for text that anyone may have written. A mark may be disguised so that it only appears once the text is put on one line.
func Unproven(text string) string {
	const claimed = "(claimed)"
	text = checkedMark.ReplaceAllString(text, claimed)
	if line := argoapi.OneLine(text); checkedMark.MatchString(line) {
		return checkedMark.ReplaceAllString(line, claimed)
	}
	return text
}
