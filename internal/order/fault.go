package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Place is where something is declared. Live objects have none.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Fault is one thing wrong with the input.
type Fault struct {
	// Name is a stable name for the kind of fault, such as "cycle".
	Name string `json:"name"`
	// Warning marks a fault that does not stop generation.
	Warning bool `json:"warning,omitempty"`
	Place
	// Apps are the apps that it affects, as namespace/name.
	Apps   []string `json:"apps,omitempty"`
	Cause  string   `json:"cause"`
	Remedy string   `json:"remedy"`
}

// Names of the faults that this package reports.
const (
	FaultCycle             = "cycle"
	FaultUnknownDependency = "unknown-dependency"
	FaultSetNotGenerated   = "set-not-generated"
	FaultBadDependsOn      = "bad-depends-on"
	FaultBadWave           = "bad-wave"
	FaultBadName           = "bad-name"
	FaultDuplicateApp      = "duplicate-app"
	FaultNoApplications    = "no-applications"
	FaultBadConfig         = "bad-config"
	FaultAddedWaits        = "nesting-adds-waits"
	FaultSettingsUnread    = "settings-unread"
	FaultTooLarge          = "too-large"
	FaultMatchesNothing    = "matches-nothing"
	FaultSeveralAppGraphs  = "several-appgraphs"
	FaultOutsideRings      = "outside-rings"
	FaultRunsAhead         = "automated-runs-ahead"
)

func (f Fault) String() string {
	text := f.Cause + " [" + f.Name + "]\n  " + f.Remedy
	if f.Warning {
		text = "warning: " + text
	}
	if f.File != "" {
		text = f.Place.String() + ": " + text
	}
	return text
}

// Faults is everything wrong with an input.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, fault := range fs {
		lines[i] = fault.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the faults that are not warnings, or nil where there are none.
func (fs Faults) Err() error {
	if errors := fs.where(false); len(errors) > 0 {
		return errors
	}
	return nil
}

// Warnings returns the faults that are only warnings.
func (fs Faults) Warnings() Faults { return fs.where(true) }

func (fs Faults) where(warning bool) Faults {
	return slices.DeleteFunc(slices.Clone(fs), func(f Fault) bool { return f.Warning != warning })
}

// Sort orders the faults by place.
func (fs Faults) Sort() {
	slices.SortStableFunc(fs, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Cause, b.Cause))
	})
}

// Nearest returns the candidate that is spelt most like name, or "" where there are none.
func Nearest(name string, candidates []string) string {
	nearest, least := "", 0
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); nearest != "" && max(gap, -gap) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, candidate); nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Count writes a number with its noun.
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// Some lists the first few names and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Merged makes one fault of all that have the same name and key, naming the further apps after the first one's cause.
func (fs Faults) Merged(key func(Fault) string) Faults {
	var merged Faults
	places, own := map[[2]string]int{}, map[int]int{}
	for _, fault := range fs {
		cause := [2]string{fault.Name, key(fault)}
		if place, known := places[cause]; known {
			merged[place].Apps = append(merged[place].Apps, fault.Apps...)
			continue
		}
		places[cause], own[len(merged)], fault.Apps = len(merged), len(fault.Apps), slices.Clone(fault.Apps)
		merged = append(merged, fault)
	}
	for i, fault := range merged {
		if further := fault.Apps[own[i]:]; len(further) > 0 {
			merged[i].Cause += "; likewise " + Some(further)
		}
	}
	return merged
}
