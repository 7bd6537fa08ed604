package executor

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func granted(turns []*turn) (ranks []int) {
	for _, own := range turns {
		select {
		case <-own.granted:
			ranks = append(ranks, own.rank)
		default:
		}
	}
	return ranks
}

func TestTurnsGoByRankAndCannotBeKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var line turnQueue
		var turns []*turn
		for _, rank := range []int{1, 2, 3, 4, 5, 6, 7} {
			turns = append(turns, line.queue(rank))
		}
		want := func(after string, ranks ...int) {
			t.Helper()
			synctest.Wait()
			if got := granted(turns); !slices.Equal(got, ranks) {
				t.Errorf("after %s, granted are %v, want %v", after, got, ranks)
			}
		}
		want("queueing", 1, 2, 3)
		end := turns[0].await(t.Context())
		end()
		end()
		want("one ending", 1, 2, 3, 7)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		turns[5].await(cancelled)()
		want("giving up a place", 1, 2, 3, 7)
		turns[1].await(t.Context())
		time.Sleep(longestTurn)
		want("a turn that never ends", 1, 2, 3, 5, 7)
	})
}
