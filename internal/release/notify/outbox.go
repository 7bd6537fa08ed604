package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argoproj/notifications-engine/pkg/services"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/status"
)

const (
	// mostQueued is enough for a notice of each app of the largest AppGraph.
	mostQueued = 2048
	// settingsLast spares the API server a read for each notice of a large release.
	settingsLast = 2 * time.Second
	// longestSend is when a receiver that never answers stops holding up its queue. The library sets no deadline.
	longestSend = time.Minute
)

var errFull = errors.New("too many notifications are waiting, so this one is dropped")

// Outbox sends notices in the background. Each service has a queue of its own, so a dead one delays no other.
type Outbox struct {
	reader client.Reader
	limits release.Limits
	failed func(*v1alpha1.AppGraph, error)
	posted chan letter
}

type letter struct {
	appGraph *v1alpha1.AppGraph
	notice   status.Notice
	settings *Settings
	to       services.Destination
}

// NewOutbox reads its settings from Argo CD's namespace, and tells failed of each notice that was not delivered.
func NewOutbox(reader client.Reader, limits release.Limits, failed func(*v1alpha1.AppGraph, error)) *Outbox {
	return &Outbox{reader, limits, failed, make(chan letter, mostQueued)}
}

// Post never blocks.
func (o *Outbox) Post(appGraph *v1alpha1.AppGraph, notice status.Notice) {
	// A queue must not keep a large status alive.
	o.enqueue(o.posted, letter{appGraph: &v1alpha1.AppGraph{ObjectMeta: appGraph.ObjectMeta}, notice: notice})
}

func (o *Outbox) enqueue(queue chan letter, l letter) {
	select {
	case queue <- l:
	default:
		o.failed(l.appGraph, errFull)
	}
}

// Start sorts what is posted until ctx ends.
func (o *Outbox) Start(ctx context.Context) error {
	var (
		settings *Settings
		readAt   time.Time
		queues   = map[string]chan letter{}
	)
	for l := range received(ctx, o.posted) {
		if time.Since(readAt) > settingsLast {
			var err error
			if settings, err = ReadSettings(ctx, o.reader, o.limits.AppNamespaces[0]); err != nil {
				o.failed(l.appGraph, err)
			}
			readAt = time.Now()
		}
		if l.settings = settings; settings == nil {
			continue
		}
		allowed, refused := settings.Destinations(l.appGraph, l.notice.Trigger, o.limits)
		for _, to := range refused {
			o.failed(l.appGraph, fmt.Errorf("%s:%s is not among the controller's --tenant-notifications", to.Service, to.Recipient))
		}
		for _, l.to = range allowed {
			if _, _, err := settings.service(l.to.Service); err != nil {
				o.failed(l.appGraph, err)
				continue
			}
			if queues[l.to.Service] == nil {
				queues[l.to.Service] = make(chan letter, mostQueued)
				go o.deliver(ctx, queues[l.to.Service])
			}
			o.enqueue(queues[l.to.Service], l)
		}
	}
	return nil
}

func (o *Outbox) deliver(ctx context.Context, queue chan letter) {
	for l := range received(ctx, queue) {
		err := l.settings.SendInTime(ctx, l.appGraph, l.notice, l.to)
		if err != nil && !errors.Is(err, ErrEmpty) && ctx.Err() == nil {
			o.failed(l.appGraph, &Undelivered{l.to.Service, err})
		}
	}
}

// SendInTime is Send that gives up on a receiver which never answers.
func (s *Settings) SendInTime(ctx context.Context, appGraph *v1alpha1.AppGraph, notice status.Notice, to services.Destination) error {
	ctx, cancel := context.WithTimeout(ctx, longestSend)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- s.Send(appGraph, notice, to) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the service %s did not answer: %w", to.Service, ctx.Err())
	}
}

// Undelivered is a service's failure. Its text leaves the cause out, which may quote the receiver, as tenants read Events.
type Undelivered struct {
	Service string
	Cause   error
}

func (u *Undelivered) Error() string {
	return "the service " + u.Service + " did not take a notification; the controller's log says why"
}

func (u *Undelivered) Unwrap() error { return u.Cause }

func received(ctx context.Context, queue chan letter) func(func(letter) bool) {
	return func(yield func(letter) bool) {
		for {
			select {
			case <-ctx.Done():
				return
			case l := <-queue:
				if !yield(l) {
					return
				}
			}
		}
	}
}
