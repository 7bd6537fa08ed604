package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/view/extension"
	"github.com/syncdag/syncdag/test/stack"
)

// BenchmarkIdleViews measures the controller that serves Argo CD's UI while nothing changes, with no view open and with ten.
func BenchmarkIdleViews(b *testing.B) {
	const apps, views, idle = 200, 10, time.Minute
	var names []string
	for i := range apps {
		names = append(names, fmt.Sprint("app", i))
	}
	w := newWorld(b, names...)
	ui := w.serveExtension()
	w.bootstrap()
	measure := func(unit string) {
		// The first answers, and the last writes of the release, are not part of it.
		time.Sleep(10 * time.Second)
		before := cpuMilliseconds(b, []*stack.Process{ui.backend})
		time.Sleep(idle)
		b.ReportMetric(cpuMilliseconds(b, []*stack.Process{ui.backend})-before, unit)
	}
	measure("no-view-cpu-ms/min")
	header := http.Header{extension.SecretHeader: {ui.secret(extension.View)}, "Argocd-Application-Name": {"argocd:" + w.full(names[0])}}
	for range views {
		go func() {
			if err := keepViewing(b.Context(), ui.address, header); b.Context().Err() == nil {
				b.Error(err)
			}
		}()
	}
	measure("ten-views-cpu-ms/min")
}

// keepViewing asks as an open page does, until that fails.
func keepViewing(ctx context.Context, address string, header http.Header) error {
	var view struct{ Version string }
	for {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/view?after="+view.Version, nil)
		if err != nil {
			return err
		}
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		_ = json.NewDecoder(response.Body).Decode(&view) // with no change there is no body
		_ = response.Body.Close()
		if response.StatusCode >= http.StatusBadRequest {
			return fmt.Errorf("the view answered %s", response.Status)
		}
	}
}
