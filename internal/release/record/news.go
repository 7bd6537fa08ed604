package record

import (
	"time"
)

// Announcement is what an app's approvers were last asked in a notification. It is replaced, and never changed in place.
type Announcement struct {
	// Release is the one that the message's command approves.
	Release int64 `json:"release"`
	// Gate is a hash of the question and the gate that asks it.
	Gate string `json:"gate"`
	// Change is that of ChangeAtGate.
	Change string    `json:"change,omitempty"`
	At     time.Time `json:"at"`
}

// Started is a release whose first sync has begun, and that some app has yet to pass.
type Started struct {
	Release int64 `json:"release"`
	// App is the one that began it, and Commit what that was synced to.
	App    string    `json:"app"`
	Commit GitCommit `json:"commit,omitzero"`
	// Failed means that an app has failed with it, or was rolled back from it.
	Failed bool `json:"failed,omitempty"`
}

// GitCommit is a full commit ID, with its repository's URL, which has no credentials. It is zero for a chart or an image.
type GitCommit struct {
	Repository string `json:"repository"`
	ID         string `json:"id"`
}

// Announce takes nil once the release that was announced can no longer be approved.
func (r *Record) Announce(announcement *Announcement) { r.Announced = announcement }

// CompleteRelease is for a change of the app's whose release every app has now passed.
func (r *Record) CompleteRelease() { r.Unannounced = false }
