package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/internal/view/review"
)

// largestDiff is in bytes. The page sends only the manifests that differ.
const largestDiff = 8 << 20

// comparison holds manifests that the page has got from Argo CD with its user's session. The controller may read none.
type comparison struct {
	Deployed []json.RawMessage `json:"deployed"`
	Target   []json.RawMessage `json:"target"`
}

// differ words a comparison as the terminal does. It takes one at a time, as decoded manifests are many times their size.
type differ struct{ busy sync.Mutex }

func (d *differ) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.busy.Lock()
	defer d.busy.Unlock()
	var sent comparison
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestDiff))
	if tooLarge := (&http.MaxBytesError{}); errors.As(err, &tooLarge) {
		live.Refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the manifests that differ have over %d MB; see `syncdag approve --dry-run`", largestDiff>>20))
		return
	}
	if err != nil || json.Unmarshal(body, &sent) != nil {
		live.Refuse(w, http.StatusBadRequest, "the manifests are not two lists in JSON")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review.Compare(sent.Deployed, sent.Target).Outline()) // the page has gone
}
