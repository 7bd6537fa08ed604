package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Line is one of a review as a person reads it, in a terminal or on a page. Its text needs no colour to be understood.
type Line struct {
	// Depth is 0 for the heading. Any other line belongs to the last one before it that is less deep.
	Depth int    `json:"depth"`
	Tone  Tone   `json:"tone,omitempty"`
	Text  string `json:"text"`
}

// Tone is the kind of a line.
type Tone string

// The tones. Alert speaks against approving, Gap says what is not shown, and Verbatim quotes git or a manifest.
const (
	Plain    Tone = ""
	Alert    Tone = "alert"
	Good     Tone = "good"
	Gap      Tone = "gap"
	Verbatim Tone = "verbatim"
)

func (l Line) String() string { return strings.Repeat("  ", l.Depth) + l.Text }

// Reworded changes the text of all but verbatim lines, in which an image or a path may begin as a namespace does.
func Reworded(lines []Line, reword func(string) string) []Line {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if line.Tone != Verbatim {
			lines[i].Text = reword(line.Text)
		}
	}
	return lines
}

type outline []Line

func (o *outline) add(depth int, tone Tone, text string) { *o = append(*o, Line{depth, tone, text}) }

// list adds nothing where there are no items.
func (o *outline) list(depth int, label string, items ...string) {
	if text := strings.Join(shortened(items), ", "); text != "" {
		o.add(depth, Plain, label+text)
	}
}

func (o *outline) gaps(depth int, missing []string) {
	for _, what := range missing {
		o.add(depth, Gap, "not shown: "+what)
	}
}

// each calls add for the first few items, and counts the rest.
func each[T any](o *outline, depth int, noun string, items []T, add func(T)) {
	for _, item := range items[:min(len(items), mostListed)] {
		add(item)
	}
	if len(items) > mostListed {
		o.add(depth, Gap, "and "+ordering.Count(len(items)-mostListed, "more "+noun))
	}
}

// Lines is Outline as plain text.
func (r *Review) Lines() (lines []string) {
	for _, line := range r.Outline() {
		lines = append(lines, line.String())
	}
	return lines
}

// Outline tells the review to a person: first what speaks against the release, and then what it changes.
func (r *Review) Outline() []Line {
	o := &outline{}
	heading := fmt.Sprintf("%s: to approve %s; released %s", r.App, argoapi.Short(r.Revisions), cmp.Or(argoapi.Short(r.Released), "none"))
	if r.Release != 0 {
		heading += fmt.Sprintf("; this is release %d", r.Release)
	}
	o.add(0, Plain, heading)
	if r.Deletes != nil {
		o.add(1, Alert, "! this deletes "+strings.Join(r.Deletes, ", ")+", which has left git")
	}
	if r.Loses != nil {
		o.add(1, Alert, "! after this release it will no longer have the gate "+strings.Join(r.Loses, ", ")+", by its name, labels or ring")
	}
	if r.Hotfix != nil && r.Hotfix.IgnoresWindow {
		o.add(1, Alert, "! it also passes a closed sync window")
	}
	if r.Hotfix != nil {
		o.add(1, Alert, fmt.Sprintf("! a hotfix, asked for by %s: %s", r.Hotfix.By, r.Hotfix.Reason))
		for _, skip := range r.Hotfix.Skips {
			o.add(2, Alert, "it skips "+skip)
		}
	}
	for _, untried := range r.Untried {
		o.add(1, Alert, "! "+untried.sentence())
	}
	for _, sentence := range r.Unwell {
		o.add(1, Alert, "! "+sentence)
	}
	o.verdicts(r.Verdicts)
	each(o, 1, "commit", r.Commits, func(commit Commit) { o.add(1, Verbatim, commit.sentence()) })
	each(o, 1, "change", r.Changes, o.change)
	o.list(1, "may be passed over, and catch up later: ", r.PassedOver...)
	o.gaps(1, r.Missing)
	o.list(1, "", r.signatures())
	o.list(1, "before this, ", r.Rejection)
	o.list(1, "also on offer: ", r.Others...)
	return *o
}

func (r *Review) signatures() string {
	counted := func(names []string, where string) string {
		text := "by " + cmp.Or(strings.Join(names, " and "), "nobody") + where
		if r.Needed > 1 {
			text += fmt.Sprintf(" (%d of %d)", len(names), r.Needed)
		}
		return text
	}
	switch inArgoCD := counted(r.SignedInArgoCD, " in Argo CD"); {
	case r.Approved != "":
		return "already " + r.Approved
	case r.Signed != nil && r.SignedInArgoCD != nil:
		return "signed so far " + counted(r.Signed, "") + ", and " + inArgoCD + "; those do not add up"
	case r.SignedInArgoCD != nil:
		return "signed so far " + inArgoCD
	case r.Signed != nil || r.Needed > 1:
		return "signed so far " + counted(r.Signed, "")
	}
	return ""
}

func (u Untried) sentence() string {
	what := argoapi.Short([]string{u.Revision})
	if !commitID.MatchString(u.Revision) {
		what += " of " + u.Source
	}
	sentence := ordering.Some(u.By) + " never ran " + what
	if u.OnlyRecently {
		sentence += ", as far as Argo CD's history goes back"
	}
	return sentence
}

func (c Commit) sentence() string {
	sentence := strings.TrimSpace("commit " + argoapi.Short([]string{c.Revision}) + " " + clipped(c.Subject, ""))
	if c.Author != "" {
		sentence += " (" + clipped(c.Author, "") + ")"
	}
	if c.Dropped {
		return "takes back " + sentence
	}
	return sentence
}

// verdicts leaves out the oldest where there are many, and those that are not bad first.
func (o *outline) verdicts(all []Verdict) {
	shown := slices.Clone(all)
	for len(shown) > mostListed {
		spare := max(slices.IndexFunc(shown, func(v Verdict) bool { return !v.IsBad() }), 0)
		shown = slices.Delete(shown, spare, spare+1)
	}
	for _, verdict := range shown {
		o.verdict(verdict)
	}
	if len(shown) < len(all) {
		o.add(1, Gap, "and "+ordering.Count(len(all)-len(shown), "more verdict")+"; see `syncdag history`")
	}
}

func (o *outline) verdict(v Verdict) {
	subject, gates := fmt.Sprint("release ", v.Release), strings.Join(v.Gates, ", ")
	if v.Revision != "" && v.Result != RolledBack {
		subject += " (" + v.Revision + ")"
	}
	subject += ": " + v.App
	if v.Alike > 0 {
		subject += ", and its like on " + ordering.Count(v.Alike, "more cluster") + ","
	}
	withMessage := func(sentence string) string { return strings.TrimSuffix(sentence+"; "+v.Message, "; ") }
	switch v.Result {
	case Passed:
		o.add(1, Good, withMessage("✔ "+subject+" passed "+gates))
	case Failed:
		o.add(1, Alert, "✖ "+subject+" "+cmp.Or(v.Message, "failed"))
	case RolledBack:
		o.add(1, Alert, "✖ "+subject+" was rolled back")
	case Bypassed:
		o.add(1, Alert, "! "+subject+" was synced by hand, past "+gates)
	case Unchanged:
		o.add(1, Plain, "○ "+subject+" had nothing to change, so "+gates+" did not run")
	default:
		o.add(1, Plain, "○ "+subject+" has no verdict from "+gates)
	}
}
