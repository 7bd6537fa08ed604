package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// clusterFaults are by the name of the cluster that has each.
var clusterFaults = map[string]func(*stack.Cluster) error{
	"expired":   func(c *stack.Cluster) error { return c.Answer(http.StatusUnauthorized) },
	"forbidden": func(c *stack.Cluster) error { return c.Answer(http.StatusForbidden) },
	"gateway":   func(c *stack.Cluster) error { return c.Answer(http.StatusBadGateway) },
	"hanging":   (*stack.Cluster).Hang,
	"untrusted": (*stack.Cluster).ServeBadCertificate,
}

func TestNoFaultOfAClusterRollsItsRingBack(t *testing.T) {
	long(t)
	// Argo CD needs a minute and a half to give up on a cluster that hangs.
	outwaitArgoCD(t)
	faulty, declared := slices.Sorted(maps.Keys(clusterFaults)), []string{"sound:prod"}
	for _, name := range faulty {
		declared = append(declared, name+":prod")
	}
	f := newFleet(t, []string{"a"}, declared...)
	f.apps["a"].readyAfter = "2s"
	f.adoptFleet(ring("prod", `"maxFailures":5`), `"onFailure":"RollBackRing"`)

	const before, during, after = 2, 3, 4
	var struck sync.Map
	cluster.Observe(t.Context(), func(workload string, rollout stack.Rollout) {
		name := strings.TrimPrefix(workload, f.full("a-"))
		isDue := rollout.Release == during || rollout.Release == after && rollout.Ready.Order != 0
		if fault := clusterFaults[name]; fault != nil && isDue {
			if _, again := struck.LoadOrStore(fmt.Sprint(name, rollout.Release), true); !again && fault(f.clusters[name]) != nil {
				t.Errorf("%s could not be given its fault", name)
			}
		}
	})
	for _, name := range faulty {
		f.must(clusterFaults[name](f.clusters[name]))
	}
	for _, release := range []int{before, during, after} {
		f.ship()
		for _, name := range faulty {
			f.eventually(name+" to be out of reach", func() bool { return f.record("a-" + name).Unreachable })
			message := f.record("a-" + name).Message
			if isSuspect := strings.Contains(message, "may have cut it off"); isSuspect != (release != before) {
				t.Errorf("in release %d, %s %s", release, name, message)
			}
		}
		f.awaitCondition("@", v1alpha1.ConditionReady, "PassedOver")
		f.wantAt(release, "a-sound")
		for _, name := range faulty {
			f.must(f.clusters[name].Restore())
		}
		f.awaitAt(release)
		f.awaitReady("@")
	}
	if rollouts := f.observer.Rollouts(f.full("a-sound")); len(rollouts) != after {
		t.Errorf("the sound cluster has had %v", rollouts)
	}
}
