package e2e

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// These and the tests in early_test.go and arrives_test.go hold adopted apps to what auto-sync would have given them.

func heldWorld(t *testing.T, declarations ...string) *world {
	t.Helper()
	long(t)
	return parallelWorld(t, declarations...)
}

// adoptAll hands the world's auto-synced apps to an AppGraph, with further fields of its spec as JSON.
func (w *world) adoptAll(fields ...string) {
	w.Helper()
	w.autoSyncedShop(cmp.Or(w.rootPolicy, pruning))
	w.syncdag("init -l world=@ --name @", 0)
	w.editGraph(strings.Join(append(fields, byRootAlone), ","))
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")
}

// push is commit with a webhook. With no names it changes only the files that have been written.
func (w *world) push(names ...string) (commit string) {
	w.Helper()
	if names == nil {
		commit = w.commitFiles()
	} else {
		commit = w.commit(names...)
	}
	w.notice()
	return commit
}

// uid is empty for an object that does not exist.
func (w *world) uid(object string) string {
	w.Helper()
	return w.kubectl("-n @ get --ignore-not-found " + object + " -o jsonpath={.metadata.uid}")
}

// keeps returns a check that an object is still the one that it is now.
func (w *world) keeps(object string) (check func()) {
	w.Helper()
	before := w.uid(object)
	return func() {
		w.Helper()
		if after := w.uid(object); after != before || after == "" {
			w.Fatalf("%s had the UID %q, and has %q", object, before, after)
		}
	}
}

func (w *world) awaitHook(name string) {
	w.Helper()
	w.eventually("the hook of "+name+" to run", func() bool { return w.live(name).LastOperation().HookRunning() })
}

func TestAMigrationOutlastsItsTimeout(t *testing.T) {
	w := heldWorld(t, "db")
	w.adoptAll(`"timeout":"4s"`)
	w.hook("db", "PreSync", "12s", false)
	w.push("db")
	w.awaitHook("db")
	kept := w.keeps("job @-db-migrate")
	w.awaitState("db", v1alpha1.StateRunning, "is past its timeout of 4s")
	w.awaitReleased()
	kept()
}

func TestACommitDoesNotEndAMigrationsSecondAttempt(t *testing.T) {
	w := heldWorld(t, "db")
	w.adoptAll()
	w.hook("db", "PreSync", "8s", true)
	w.push("db")
	w.eventually("the second attempt", func() bool {
		last := w.live("db").LastOperation()
		return last.RetryCount > 0 && last.HookRunning()
	})
	attempt := w.uid("job @-db-migrate")
	w.write("README.md", "words")
	w.push()
	w.eventually("that attempt to end by itself", func() bool {
		job := w.kubectl("-n @ get job @-db-migrate --ignore-not-found -o jsonpath={.metadata.uid},{.status.failed}")
		if !strings.HasPrefix(job, attempt) {
			t.Fatal("the migration was deleted while it ran")
		}
		return strings.HasSuffix(job, ",1")
	})
}

func TestAResyncRecreatesNoHookThatHoldsData(t *testing.T) {
	w := heldWorld(t, "db", "web:db")
	w.write("web/seed.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: seed, annotations: {helm.sh/hook: pre-install}}}")
	w.adoptAll()
	kept := w.keeps("configmap seed")
	w.push("db")
	w.awaitReleased()
	kept()
}

func TestAnEditStaysOnceAutoSyncIsTurnedOff(t *testing.T) {
	w := heldWorld(t, "web")
	w.rootPolicy = "{automated: {}}"
	w.adoptAll()
	w.patch("web", `{"spec":{"syncPolicy":{"automated":{"enabled":false}}}}`)
	w.write("web/extra.yaml", extraConfig)
	w.kubectl("-n @ annotate --overwrite deployment @-web " + stack.ReadyAfter + "=1ms")
	w.commitFiles()
	w.notice("web")
	w.awaitState("web", v1alpha1.StateWaiting, "has had its auto-sync turned off")
	time.Sleep(2 * quiet)
	w.wantText(w.kubectl("-n @ get deployment @-web -o jsonpath={.metadata.annotations}"), `ready-after":"1ms"`)
}

func TestAChangedMigrationRunsBeforeItsDependentShips(t *testing.T) {
	w := heldWorld(t, "db", "web:db")
	w.hook("db", "PreSync", "100ms", false)
	w.adoptAll()
	w.hook("db", "PreSync", "3s", false)
	w.push("web")
	w.awaitHook("db")
	w.wantAt(1, "web")
	w.awaitReleased()
	w.wantText(w.kubectl("-n @ get job @-db-migrate -o jsonpath={.metadata.annotations}"), `"3s"`)

	w.write("README.md", "words")
	w.push()
	time.Sleep(quiet)
	w.wantSyncs(2, "db")
}
