package backend

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/view/extension"
)

// secretsLast is how long a reading of the Secret is used, so that no caller can flood the API server.
const secretsLast = 5 * time.Second

var accesses = []extension.Access{extension.View, extension.Act}

// secrets has the one of each Access. The controller makes them, so that none is ever printed or committed.
type secrets struct {
	client    client.Client
	namespace string

	mutex  sync.Mutex
	readAt time.Time
	values map[extension.Access]string
	err    error
}

func (s *secrets) current(ctx context.Context) (map[extension.Access]string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.readAt) > secretsLast {
		// Others get the same result, so a caller who leaves must not end the read.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), secretsLast)
		defer cancel()
		s.values, s.err = s.ensure(ctx)
		s.readAt = time.Now()
	}
	return s.values, s.err
}

// ensure fills in those that the Secret lacks.
func (s *secrets) ensure(ctx context.Context) (map[extension.Access]string, error) {
	stored := &corev1.Secret{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: extension.Name}, stored); err != nil {
		return nil, fmt.Errorf("reading the Secret %s, which `syncdag install --extension` makes: %w", extension.Name, err)
	}
	values, made := map[extension.Access]string{}, map[string][]byte{}
	for _, access := range accesses {
		// Argo CD trims it too.
		values[access] = strings.TrimSpace(string(stored.Data[access.Key]))
		if values[access] == "" {
			values[access] = rand.Text()
			made[access.Key] = []byte(values[access])
		}
	}
	if len(made) == 0 {
		return values, nil
	}
	filled := stored.DeepCopy()
	filled.Data = map[string][]byte{}
	maps.Copy(filled.Data, stored.Data)
	maps.Copy(filled.Data, made)
	// The lock keeps two replicas from each making their own.
	if err := s.client.Patch(ctx, filled, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return nil, fmt.Errorf("filling in the Secret %s: %w", extension.Name, err)
	}
	return values, nil
}
