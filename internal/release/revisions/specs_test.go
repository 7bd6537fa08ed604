package revisions_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestInlineValuesStayOutOfTheStatusAndTheRun(t *testing.T) {
	app := scene.NewApp("a")
	s := scene.New(t, "before: [{template: approve}]", app)
	for _, secret := range []string{"secret-1", "secret-2"} {
		scene.SetSource(t, app, `{"repoURL":"r","path":"a","helm":{"values":"`+secret+`"}}`)
		scene.Compare(app, "c0", argoapi.OutOfSync)
		s.Pass(time.Second)
	}
	told, _ := json.Marshal(struct {
		record.State
		Runs map[int64]model.RunView
	}{s.State, s.Runs})
	kept := s.Decide().Keep
	if len(s.Record("a").Approval.Offers) != 2 || strings.Contains(string(told), "secret-") || !strings.Contains(fmt.Sprint(kept), "secret-1") {
		t.Errorf("told %s, and kept %v", told, kept)
	}
}
