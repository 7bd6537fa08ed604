package history

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Releases are kept in ConfigMaps beside the runs: volumes of 20, each release a gzipped JSON document under its number.
const (
	releasesKept      = 1000
	releasesPerVolume = 20
	// The first and the last volume may be nearly empty.
	volumesKept = releasesKept/releasesPerVolume + 2
	// largestRelease keeps a full volume within a ConfigMap's 1 MiB.
	largestRelease = 50_000
)

// Store is the history of one AppGraph.
type Store struct {
	Client   client.Client
	AppGraph *v1alpha1.AppGraph
}

func (s Store) namespace() string { return workflow.Namespace(s.AppGraph.Spec) }

// labels name the AppGraph and not its UID, so that one which is restored from a backup finds its history.
func (s Store) labels() client.MatchingLabels {
	return client.MatchingLabels{v1alpha1.LabelHistory: s.AppGraph.Name, v1alpha1.LabelGraphNamespace: s.AppGraph.Namespace}
}

// Add stores a release, in place of any with its number.
func (s Store) Add(ctx context.Context, r Release) error {
	packed, err := pack(r)
	if err != nil {
		return err
	}
	volume, key := &corev1.ConfigMap{}, strconv.FormatInt(r.Run, 10)
	name := fmt.Sprintf("%s-history-%s-%06d", s.AppGraph.Name, argoapi.Hash(string(s.AppGraph.UID))[:6], r.Run/releasesPerVolume)
	switch err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.namespace(), Name: name}, volume); {
	case err == nil && volume.BinaryData != nil:
		volume.BinaryData[key] = packed
		return s.Client.Update(ctx, volume)
	case err != nil && !apierrors.IsNotFound(err):
		return err
	}
	volume.Namespace, volume.Name, volume.Labels, volume.BinaryData = s.namespace(), name, s.labels(), map[string][]byte{key: packed}
	if err := s.Client.Create(ctx, volume); err != nil {
		return err
	}
	return s.keep(ctx, volumesKept)
}

func pack(r Release) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(writer).Encode(r), writer.Close()); err != nil || packed.Len() <= largestRelease {
		return packed.Bytes(), err
	}
	kept := len(r.Apps) * 3 / 4
	r.Apps, r.AppsLeftOut = slices.SortedStableFunc(slices.Values(r.Apps), weigh)[:kept], r.AppsLeftOut+len(r.Apps)-kept
	r.CriticalPath = r.CriticalPath[:min(kept, len(r.CriticalPath))]
	return pack(r)
}

// volumes are sorted with the newest first.
func (s Store) volumes(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
	err := s.Client.List(ctx, list, client.InNamespace(s.namespace()), s.labels())
	slices.SortFunc(list.Items, func(a, b metav1.PartialObjectMetadata) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	return list.Items, err
}

func (s Store) keep(ctx context.Context, newest int) error {
	volumes, err := s.volumes(ctx)
	for _, volume := range volumes[min(newest, len(volumes)):] {
		err = errors.Join(err, client.IgnoreNotFound(s.Client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: volume.ObjectMeta})))
	}
	return err
}

// Delete removes the whole history.
func (s Store) Delete(ctx context.Context) error { return s.keep(ctx, 0) }

// All returns every release, the oldest first.
func (s Store) All(ctx context.Context) ([]Release, error) { return s.read(ctx, volumesKept) }

// Recent returns the last few dozen.
func (s Store) Recent(ctx context.Context) ([]Release, error) { return s.read(ctx, 3) }

func (s Store) read(ctx context.Context, newest int) (releases []Release, err error) {
	volumes, err := s.volumes(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	for _, listed := range volumes[:min(newest, len(volumes))] {
		volume := &corev1.ConfigMap{}
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(&listed), volume); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the history: %w", err)
		}
		for key, packed := range volume.BinaryData {
			var r Release
			reader, err := gzip.NewReader(bytes.NewReader(packed))
			if err == nil {
				err = json.NewDecoder(reader).Decode(&r)
			}
			if err != nil {
				return nil, fmt.Errorf("key %s of ConfigMap %s/%s is no release; remove it: %w", key, volume.Namespace, volume.Name, err)
			}
			releases = append(releases, r)
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Run, b.Run)) })
	return releases, nil
}
