// Package request asks the controller for something, and gets its answer.
//
// An AppGraph holds one request, in an annotation, and one answer, in its status. So people take turns: a request
// is written only once the one before has been answered. Its author watches from that write on, and so sees the
// answer even if the next has replaced it.
package request

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

const (
	lookEvery = 100 * time.Millisecond
	// answerWithin leaves room for the slowest refresh that the controller waits for.
	answerWithin = 2 * time.Minute
	// collectWithin is how long an answer is left for its author, who may have no right to watch.
	collectWithin = time.Second
	// lastEventWithin is how long the watch gets to bring the answer to a request that has been replaced.
	lastEventWithin = 2 * time.Second
	hintAfter       = 5 * time.Second
)

var (
	errNoAnswer = fmt.Errorf("the controller did not answer within %s; run `syncdag check`", answerWithin)
	errReplaced = errors.New("the request was replaced before its answer came; `syncdag status` shows whether it was carried out")
)

// Asker sends requests to one AppGraph.
type Asker struct {
	Client   client.WithWatch
	AppGraph client.ObjectKey
	// Signer is the client's own name, where it asks for someone else. Only the controller is believed in that.
	Signer string
	// Say tells the person what takes so long.
	Say func(format string, args ...any)
}

// Ask gives the request an ID, sends it in its turn, and waits for its answer.
func (a Asker) Ask(ctx context.Context, request v1alpha1.Request) (*v1alpha1.Answer, error) {
	request.ID = rand.Text()[:10]
	annotations, err := a.annotationsOf(request)
	if err != nil {
		return nil, err
	}
	// A request that is given up must not be carried out hours later.
	defer a.withdraw(context.WithoutCancel(ctx), annotations)
	hint := time.AfterFunc(hintAfter, func() {
		a.Say("Waiting for the controller to refresh the apps; `syncdag check` tells whether it is running.")
	})
	defer hint.Stop()
	version, err := a.sendInTurn(ctx, annotations)
	if err != nil {
		return nil, err
	}
	return a.awaitAnswer(ctx, request.ID, version)
}

// stopWithin is how long a stop waits for its answer. It needs no refresh.
const stopWithin = 10 * time.Second

// Stop takes the place of any other request, and stays until the controller has seen it. It returns no answer if that is down.
func (a Asker) Stop(ctx context.Context, by string) (*v1alpha1.Answer, error) {
	request := v1alpha1.Request{ID: rand.Text()[:10], Stop: true, By: by}
	annotations, err := a.annotationsOf(request)
	if err != nil {
		return nil, err
	}
	var version string
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		appGraph, err := a.read(ctx)
		if err == nil {
			version, err = a.send(ctx, appGraph, annotations)
		}
		return err
	}); err != nil {
		return nil, err
	}
	soon, cancel := context.WithTimeout(ctx, stopWithin)
	defer cancel()
	answer, err := a.awaitAnswer(soon, request.ID, version)
	if answer != nil {
		a.withdraw(ctx, annotations)
	} else if isUnanswered := soon.Err() != nil && ctx.Err() == nil; isUnanswered {
		return nil, nil
	}
	return answer, err
}

func (a Asker) annotationsOf(request v1alpha1.Request) (map[string]string, error) {
	encoded, err := json.Marshal(request)
	annotations := map[string]string{v1alpha1.AnnotationRequest: string(encoded)}
	if signer := cmp.Or(a.Signer, request.By); signer != "" {
		annotations[v1alpha1.AnnotationSigned] = signer + "\n" + string(encoded)
	}
	return annotations, err
}

func (a Asker) read(ctx context.Context) (*v1alpha1.AppGraph, error) {
	appGraph := &v1alpha1.AppGraph{}
	return appGraph, a.Client.Get(ctx, a.AppGraph, appGraph)
}

// ahead is someone else's request, and since when it has been seen in that state.
type ahead struct {
	id       string
	answered bool
	since    time.Time
}

// sendInTurn returns the version of the AppGraph that first has the request.
func (a Asker) sendInTurn(ctx context.Context, annotations map[string]string) (version string, err error) {
	var seen ahead
	err = wait.PollUntilContextCancel(ctx, lookEvery, true, func(ctx context.Context) (sent bool, err error) {
		appGraph, err := a.read(ctx)
		if err != nil {
			return false, err
		}
		if other := appGraph.StoredRequest(); other != nil {
			answered := appGraph.Status.Answer.IsTo(other.ID)
			if seen.id != other.ID && !answered {
				a.Say("Waiting for the request of %s, which came first.", argoapi.OneLine(cmp.Or(other.By, "someone else")))
			}
			if seen.id != other.ID || seen.answered != answered {
				seen = ahead{other.ID, answered, time.Now()}
			}
			if time.Since(seen.since) > answerWithin && !answered {
				return false, errNoAnswer
			}
			if time.Since(seen.since) < collectWithin || !answered {
				return false, nil
			}
		}
		version, err = a.send(ctx, appGraph, annotations)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return true, err
	})
	return version, err
}

// send is locked to the version in which it was the request's turn.
func (a Asker) send(ctx context.Context, appGraph *v1alpha1.AppGraph, annotations map[string]string) (version string, err error) {
	changed := appGraph.DeepCopy()
	delete(changed.Annotations, v1alpha1.AnnotationSigned)
	for name, value := range annotations {
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, name, value)
	}
	err = a.Client.Patch(ctx, changed, client.MergeFromWithOptions(appGraph, client.MergeFromWithOptimisticLock{}))
	return changed.ResourceVersion, err
}

func (a Asker) awaitAnswer(ctx context.Context, id, version string) (answer *v1alpha1.Answer, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watched := a.watchForAnswer(ctx, id, version)
	sentAt := time.Now()
	var goneAt time.Time
	err = wait.PollUntilContextCancel(ctx, lookEvery, true, func(ctx context.Context) (answered bool, err error) {
		if answer = watched.Load(); answer != nil {
			return true, nil
		}
		appGraph, err := a.read(ctx)
		if err != nil {
			return false, err
		}
		stored := appGraph.StoredRequest()
		switch isStored := stored != nil && stored.ID == id; {
		case appGraph.Status.Answer.IsTo(id):
			answer = appGraph.Status.Answer
			return true, nil
		case isStored && time.Since(sentAt) > answerWithin:
			return false, errNoAnswer
		case isStored:
			goneAt = time.Time{}
		case goneAt.IsZero():
			goneAt = time.Now()
		case time.Since(goneAt) > lastEventWithin:
			return false, errReplaced
		}
		return false, nil
	})
	return answer, err
}

// watchForAnswer sees every version of the AppGraph after the given one.
func (a Asker) watchForAnswer(ctx context.Context, id, version string) *atomic.Pointer[v1alpha1.Answer] {
	var answer atomic.Pointer[v1alpha1.Answer]
	since := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}}
	go step.KeepWatching(ctx, a.Client, &v1alpha1.AppGraphList{}, func(events <-chan watch.Event) {
		for event := range events {
			if appGraph, isAppGraph := event.Object.(*v1alpha1.AppGraph); isAppGraph && appGraph.Status.Answer.IsTo(id) {
				answer.Store(appGraph.Status.Answer)
				return
			}
		}
	}, since, client.InNamespace(a.AppGraph.Namespace), client.MatchingFields{"metadata.name": a.AppGraph.Name})
	return &answer
}

// withdraw removes the request. That fails where someone else's is there instead, which is as it should be.
func (a Asker) withdraw(ctx context.Context, annotations map[string]string) {
	var patch jsonpatch.Patch
	for name, value := range annotations {
		path := "/metadata/annotations/" + strings.ReplaceAll(name, "/", "~1")
		patch.Add("test", path, value)
		patch.Add("remove", path, nil)
	}
	appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: a.AppGraph.Namespace, Name: a.AppGraph.Name}}
	_ = a.Client.Patch(ctx, appGraph, patch)
}
