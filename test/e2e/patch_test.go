package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
)

func TestAnOvertakenPatchIsToldFromAnInvalidOne(t *testing.T) {
	w := parallelWorld(t)
	settings := &corev1.ConfigMap{Data: map[string]string{"kept": "", "gone": ""}}
	settings.Namespace, settings.Name = "default", w.id
	w.must(cluster.Client.Create(t.Context(), settings))
	old := settings.ResourceVersion
	delete(settings.Data, "gone")
	w.must(cluster.Client.Update(t.Context(), settings))

	for _, c := range []struct {
		version, op, path string
		overtaken         bool
	}{
		{old, "replace", "/data/kept", true},
		{old, "remove", "/data/gone", true},
		{settings.ResourceVersion, "add", "/data/not a key", false},
	} {
		patch := jsonpatch.LockedTo(c.version)
		patch.Add(c.op, c.path, "new")
		if err := cluster.Client.Patch(t.Context(), settings.DeepCopy(), patch); err == nil || jsonpatch.Overtaken(err) != c.overtaken {
			t.Errorf("%s %s: %v; want overtaken %t", c.op, c.path, err, c.overtaken)
		}
	}
}
