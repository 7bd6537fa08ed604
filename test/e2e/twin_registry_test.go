package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
)

// twinRegistry is one copy's Helm repository.
type twinRegistry struct {
	w           *world
	url, folder string
	// published holds the templates of each version of each chart, oldest first.
	published map[string][]map[string]string
}

func newTwinRegistry(w *world) *twinRegistry {
	folder := w.TempDir()
	// Argo CD caches charts by URL, and a later copy may get the same port.
	server := httptest.NewServer(http.StripPrefix("/"+w.id, http.FileServer(http.Dir(folder))))
	w.Cleanup(server.Close)
	return &twinRegistry{w: w, url: server.URL + "/" + w.id, folder: folder, published: map[string][]map[string]string{}}
}

func (r *twinRegistry) newest(chart string) string {
	return fmt.Sprintf("1.%d.0", len(r.published[chart])-1)
}

// publish makes a new version of each chart whose templates have changed.
func (r *twinRegistry) publish(charts map[string]map[string]string) {
	var folders []string
	for name, templates := range charts {
		versions := r.published[name]
		if len(versions) > 0 && maps.Equal(versions[len(versions)-1], templates) {
			continue
		}
		r.published[name] = append(versions, templates)
		folders = append(folders, r.writeChart(name, templates))
	}
	if folders != nil {
		r.w.tool("helm", append([]string{"package", "--destination", r.folder}, folders...)...)
		r.w.tool("helm", "repo", "index", r.folder)
	}
}

func (r *twinRegistry) writeChart(name string, templates map[string]string) (folder string) {
	folder = r.w.TempDir()
	r.w.must(os.Mkdir(filepath.Join(folder, "templates"), 0o750))
	r.w.must(os.WriteFile(filepath.Join(folder, "Chart.yaml"), fmt.Appendf(nil, "{apiVersion: v2, name: %s, version: %s}", name, r.newest(name)), 0o600))
	for file, text := range templates {
		r.w.must(os.WriteFile(filepath.Join(folder, "templates", file), []byte(r.w.expand(text)), 0o600))
	}
	return folder
}
