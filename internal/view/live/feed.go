package live

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/review"
)

// State is what the view is made from. Nothing in it is changed.
type State struct {
	// AppGraph has its pages filled.
	AppGraph *v1alpha1.AppGraph
	// Order may be nil. It is not used where there are rings.
	Order *ordering.Order
	// Releases are the last ones, in any order.
	Releases []v1alpha1.Release
	// Absence says that no controller is running.
	Absence string
	// Gaps say what could not be read. Every viewer sees them.
	Gaps []string
}

// Reader is a host's way to one AppGraph.
type Reader interface {
	Read(ctx context.Context) (State, error)
	// Review tells what an offer is for. It may return nil.
	Review(ctx context.Context, question review.Question) *review.Review
	// Diagnose may add to the messages of records, which are copies.
	Diagnose(ctx context.Context, records []v1alpha1.AppStatus)
}

// Feed shares one reading of the state among all who view it. It reads only when someone asks after a change.
type Feed struct {
	reader Reader
	// reading is held during a read, and guards last.
	reading sync.Mutex
	last    *snapshot
	// signalling guards changed, which is closed and replaced at each change.
	signalling sync.Mutex
	changed    chan struct{}
}

type snapshot struct {
	State
	version  string
	outdated <-chan struct{}
	picture  func() draw.Picture
}

// NewFeed reads nothing yet.
func NewFeed(reader Reader) *Feed {
	return &Feed{reader: reader, changed: make(chan struct{})}
}

// Changed says that a read may now give something else. It never waits for one.
func (f *Feed) Changed() {
	f.signalling.Lock()
	defer f.signalling.Unlock()
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *Feed) nextChange() <-chan struct{} {
	f.signalling.Lock()
	defer f.signalling.Unlock()
	return f.changed
}

func (f *Feed) current(ctx context.Context) (*snapshot, error) {
	f.reading.Lock()
	defer f.reading.Unlock()
	// Taken before the read, so that a change during it outdates the result.
	outdated := f.nextChange()
	if f.last != nil && f.last.outdated == outdated {
		return f.last, nil
	}
	state, err := f.reader.Read(ctx)
	if err != nil {
		return nil, err
	}
	picture := sync.OnceValue(func() draw.Picture { return pictureOf(state) })
	f.last = &snapshot{State: state, version: rand.Text(), outdated: outdated, picture: picture}
	return f.last, nil
}
