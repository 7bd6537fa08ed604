// Package request asks the controller for something, and gets its answer.
package request

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// answerWithin leaves room for the slowest refresh that the controller waits for.
const answerWithin = 2 * time.Minute

// Asker sends requests to one AppGraph.
type Asker struct {
	Client   client.WithWatch
	AppGraph client.ObjectKey
	// Say tells the person what takes so long.
	Say func(format string, args ...any)
}

// Ask sends the controller a request and waits for its answer.
func (a Asker) Ask(ctx context.Context, request v1alpha1.Request) (*v1alpha1.Answer, error) {
	request.ID = rand.Text()[:10]
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if err := a.edit(ctx, func(appGraph *v1alpha1.AppGraph) {
		if appGraph.Annotations == nil {
			appGraph.Annotations = map[string]string{}
		}
		appGraph.Annotations[v1alpha1.AnnotationRequest] = string(encoded)
		if request.By != "" {
			appGraph.Annotations[v1alpha1.AnnotationSigned] = request.By + "\n" + string(encoded)
		}
	}); err != nil {
		return nil, err
	}
	// A request that is given up must not be carried out hours later.
	defer func() {
		_ = a.edit(context.WithoutCancel(ctx), func(appGraph *v1alpha1.AppGraph) {
			if appGraph.Annotations[v1alpha1.AnnotationRequest] == string(encoded) {
				delete(appGraph.Annotations, v1alpha1.AnnotationRequest)
				delete(appGraph.Annotations, v1alpha1.AnnotationSigned)
			}
		})
	}()
	hint := time.AfterFunc(5*time.Second, func() {
		a.Say("Waiting for the controller to refresh the apps; `syncdag check` tells whether it is running.")
	})
	defer hint.Stop()
	for deadline := time.Now().Add(answerWithin); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		current := &v1alpha1.AppGraph{}
		if err := a.Client.Get(ctx, a.AppGraph, current); err != nil {
			return nil, err
		}
		if answer := current.Status.Answer; answer != nil && answer.ID == request.ID {
			return answer, nil
		} else if current.Annotations[v1alpha1.AnnotationRequest] != string(encoded) {
			return nil, fmt.Errorf("someone else's request to %s replaced this one; try again", a.AppGraph.Name)
		}
	}
	return nil, fmt.Errorf("the controller did not answer within %s; run `syncdag check`", answerWithin)
}

func (a Asker) edit(ctx context.Context, change func(*v1alpha1.AppGraph)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored := &v1alpha1.AppGraph{}
		if err := a.Client.Get(ctx, a.AppGraph, stored); err != nil {
			return err
		}
		changed := stored.DeepCopy()
		change(changed)
		return a.Client.Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	})
}
