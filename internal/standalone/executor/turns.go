package executor

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// turnsAtOnce is how many syncs of a run may be waiting for Argo CD to pick them up.
	turnsAtOnce = 3
	// longestTurn keeps an app that Argo CD ignores from holding up the others.
	longestTurn = 2 * time.Second
)

// turnQueue lets the steps of a run begin only as fast as Argo CD picks their syncs up. In Argo CD's
// own queue they would use up their deadlines, be nudged in vain, and delay the one that most others wait for.
type turnQueue struct {
	mutex   sync.Mutex
	taken   int
	waiting []*turn
}

type turn struct {
	line    *turnQueue
	rank    int
	granted chan struct{}
}

// queue takes a place behind all of the same or a higher rank.
func (t *turnQueue) queue(rank int) *turn {
	own := &turn{t, rank, make(chan struct{})}
	t.change(func() {
		place := slices.IndexFunc(t.waiting, func(other *turn) bool { return other.rank < rank })
		if place < 0 {
			place = len(t.waiting)
		}
		t.waiting = slices.Insert(t.waiting, place, own)
	})
	return own
}

// await blocks until the turn has come or ctx ends. It returns what ends the turn, which may be called more than once.
func (own *turn) await(ctx context.Context) (end func()) {
	select {
	case <-own.granted:
	case <-ctx.Done():
	}
	end = sync.OnceFunc(func() { own.line.leave(own) })
	time.AfterFunc(longestTurn, end)
	return end
}

func (t *turnQueue) leave(own *turn) {
	t.change(func() {
		if place := slices.Index(t.waiting, own); place >= 0 {
			t.waiting = slices.Delete(t.waiting, place, place+1)
		} else {
			t.taken--
		}
	})
}

// change grants the turns that are free after do.
func (t *turnQueue) change(do func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for do(); t.taken < turnsAtOnce && len(t.waiting) > 0; t.taken++ {
		close(t.waiting[0].granted)
		t.waiting = t.waiting[1:]
	}
}
