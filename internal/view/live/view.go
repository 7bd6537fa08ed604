// Package live is the one view of a graph in a browser. It has three hosts: a static page,
// `syncdag dashboard`, and Argo CD's UI. This package works out all that is shown, and its script only paints.
package live

import (
	"time"

	"github.com/syncdag/syncdag/internal/view/draw"
)

// View is all that the page shows before an app is chosen. script/types.d.ts has the same types.
type View struct {
	// Version changes whenever the rest, or a Detail, may have.
	Version string `json:"version,omitempty"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// User is in whose name the page acts.
	User    string   `json:"user,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// Legend has every state, the most urgent first.
	Legend []Look `json:"legend"`
	// Attention has the apps that need a person or are at work, and AttentionLeftOut counts those that did not fit.
	Attention        []Step  `json:"attention,omitempty"`
	AttentionLeftOut int     `json:"attentionLeftOut,omitempty"`
	Graph            *Graph  `json:"graph,omitempty"`
	Fleet            *Fleet  `json:"fleet,omitempty"`
	Timeline         []Entry `json:"timeline,omitempty"`
}

// Notice is a line above the view.
type Notice struct {
	Text Text `json:"text"`
	// Outdates means that what is shown may no longer be so.
	Outdates bool `json:"outdates,omitempty"`
}

// Text is a sentence in which commands stand out.
type Text []Span

// Span is a part of a Text.
type Span struct {
	Text      string `json:"text"`
	IsCommand bool   `json:"isCommand,omitempty"`
}

// Look is how a state is shown. Its mark says as much as its colour.
type Look struct {
	State string `json:"state"`
	Label string `json:"label"`
	Mark  string `json:"mark"`
	Tone  string `json:"tone"`
	// Count is how many apps are in the state.
	Count int `json:"count,omitempty"`
}

// App is an app or a ring, in short.
type App struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// State is that of a Look. It is empty for what has none, as an app in a file.
	State string `json:"state,omitempty"`
	// Release is the last that it has passed.
	Release int64 `json:"release,omitempty"`
	// Caption has the state and the release in words.
	Caption string `json:"caption,omitempty"`
}

// Step is an app with what is said of it.
type Step struct {
	App
	Text Text `json:"text,omitempty"`
}

// Graph is the order, laid out in pixels.
type Graph struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	// Compact means that a box has no room for a caption.
	Compact bool        `json:"compact,omitempty"`
	Boxes   []Box       `json:"boxes"`
	Links   []Link      `json:"links"`
	Bands   []draw.Band `json:"bands,omitempty"`
	// CriticalPath has the apps of the longest chain, as indexes of Boxes.
	CriticalPath []int `json:"criticalPath,omitempty"`
}

// Box is an app, or a join that stands for many links.
type Box struct {
	App
	draw.Rect
	IsJoin     bool   `json:"isJoin,omitempty"`
	IsOutside  bool   `json:"isOutside,omitempty"`
	IsCritical bool   `json:"isCritical,omitempty"`
	Facts      []Fact `json:"facts,omitempty"`
}

// Link says that one box comes before another. From and To are indexes of Boxes.
type Link struct {
	From       int    `json:"from"`
	To         int    `json:"to"`
	Path       string `json:"path"`
	Reason     string `json:"reason"`
	IsCritical bool   `json:"isCritical,omitempty"`
}

// Fact is a line of a table about an app.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Fleet is a graph that has rings.
type Fleet struct {
	Rings  []Ring   `json:"rings"`
	AddOns []string `json:"addOns"`
	// Clusters has those that need a look first, and then goes by ring and name.
	Clusters []Cluster `json:"clusters"`
	// Others are the apps in no ring.
	Others []App `json:"others,omitempty"`
	// Splits tell of each add-on of which a ring runs several versions.
	Splits []string `json:"splits,omitempty"`
}

// Ring is one of a Fleet.
type Ring struct {
	Step
	// Summary counts its clusters.
	Summary string `json:"summary"`
	// Versions says what it runs of each of the fleet's AddOns.
	Versions []string `json:"versions,omitempty"`
}

// Cluster is one of a Fleet.
type Cluster struct {
	Name string `json:"name"`
	Ring string `json:"ring"`
	// Worst is the app whose state is the cluster's.
	Worst Cell `json:"worst"`
	// Cells has the apps of each of the fleet's AddOns, which is mostly one.
	Cells [][]Cell `json:"cells"`
}

// Cell is less than an App, as a fleet has thousands.
type Cell struct {
	ID      string `json:"id"`
	State   string `json:"state,omitempty"`
	Release int64  `json:"release,omitempty"`
}

// Entry is a release on the timeline, or one of several tries of it.
type Entry struct {
	Title   string    `json:"title"`
	Started time.Time `json:"started"`
	Outcome Look      `json:"outcome"`
	Took    string    `json:"took,omitempty"`
	Commits string    `json:"commits,omitempty"`
	Why     string    `json:"why,omitempty"`
	Bars    []Bar     `json:"bars,omitempty"`
	// BarsLeftOut counts the apps that did not fit.
	BarsLeftOut int `json:"barsLeftOut,omitempty"`
}

// Bar is an app's part in an Entry. Before, Waited and Worked are percentages of the entry's time.
type Bar struct {
	ID         string  `json:"id"`
	Label      string  `json:"label"`
	Outcome    Look    `json:"outcome"`
	Before     float64 `json:"before"`
	Waited     float64 `json:"waited"`
	Worked     float64 `json:"worked"`
	Took       string  `json:"took"`
	Note       string  `json:"note,omitempty"`
	IsCritical bool    `json:"isCritical,omitempty"`
}

// Detail is what is shown of the chosen app.
type Detail struct {
	App
	Sentence Text `json:"sentence"`
	// Causes lead from what the app waits for to the root cause.
	Causes []Step `json:"causes,omitempty"`
	Remedy Text   `json:"remedy,omitempty"`
	Facts  []Fact `json:"facts,omitempty"`
	// Offers are the releases that may be approved, the oldest first.
	Offers []Offer `json:"offers,omitempty"`
	// Retry is set for a failure that may be tried again.
	Retry *Target `json:"retry,omitempty"`
	// MayAct is false where the page has no buttons.
	MayAct bool `json:"mayAct,omitempty"`
	// History has its parts in the last releases, the newest first.
	History []Entry `json:"history,omitempty"`
}

// Target is what an action is for. Token changes once the same release is asked about anew, or has failed anew.
type Target struct {
	Release int64  `json:"release"`
	Token   string `json:"token"`
}

// Offer is a release that may be approved.
type Offer struct {
	Target
	Label     string   `json:"label"`
	Revisions []string `json:"revisions"`
	// IsAtGate marks the one that the gate asks about now.
	IsAtGate bool `json:"isAtGate,omitempty"`
	// Signatures counts who has signed. The page reads the review again when that changes.
	Signatures int `json:"signatures,omitempty"`
}

// Action is what the page sends to approve, reject or retry what it showed.
type Action struct {
	App string `json:"app"`
	Target
	Reason string `json:"reason,omitempty"`
}

// Reply is the answer to an Action, and to any request that fails.
type Reply struct {
	Message string `json:"message"`
}
