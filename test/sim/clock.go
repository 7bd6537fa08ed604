package sim

import (
	"container/heap"
	"math/rand/v2"
	"time"
)

// clock runs events in the order of their times, and those of one time in the order that they were scheduled in.
type clock struct {
	now       time.Time
	random    *rand.Rand
	queue     queue
	scheduled int
}

type event struct {
	at     time.Time
	number int
	do     func()
}

type queue []event

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(event)) }

func (q queue) Less(i, j int) bool {
	return q[i].at.Before(q[j].at) || q[i].at.Equal(q[j].at) && q[i].number < q[j].number
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (c *clock) after(delay time.Duration, do func()) {
	c.scheduled++
	heap.Push(&c.queue, event{c.now.Add(max(delay, 0)), c.scheduled, do})
}

// step runs the next event that is due by the end, or else moves on to the end and returns false.
func (c *clock) step(end time.Time) bool {
	if len(c.queue) == 0 || c.queue[0].at.After(end) {
		c.now = end
		return false
	}
	next := heap.Pop(&c.queue).(event)
	c.now = next.at
	next.do()
	return true
}

// lag is mostly short, and one time in ten up to longest.
func (c *clock) lag(longest time.Duration) time.Duration {
	if !c.chance(10) {
		longest /= 20
	}
	return time.Millisecond + time.Duration(c.random.Int64N(int64(longest)))
}

func (c *clock) chance(oneIn int) bool { return c.random.IntN(oneIn) == 0 }

// process is a program that can be woken, and killed.
type process struct {
	clock *clock
	look  func()
	dead  bool
	// slowness is how long it takes to react, and so gathers changes.
	slowness time.Duration
	// wakeAt is the earliest look that is scheduled, if any.
	wakeAt time.Time
}

func (p *process) wake() { p.wakeIn(p.slowness) }

func (p *process) wakeIn(delay time.Duration) {
	at := p.clock.now.Add(max(delay, time.Millisecond))
	if p.dead || !p.wakeAt.IsZero() && !p.wakeAt.After(at) {
		return
	}
	p.wakeAt = at
	p.clock.after(at.Sub(p.clock.now), func() {
		if !p.dead && p.wakeAt.Equal(at) {
			p.wakeAt = time.Time{}
			p.look()
		}
	})
}
