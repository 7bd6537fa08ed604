package workflow

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/klauspost/compress/zstd"
)

// ErrOffloaded is the error for a Workflow whose nodes are in the engine's database.
var ErrOffloaded = errors.New("the engine offloads its nodes to a database (nodeStatusOffLoad), where syncdag cannot read them; " +
	"unset ALWAYS_OFFLOAD_NODE_STATUS on the engine, or release fewer apps at once")

// Nodes returns a Workflow's nodes, compressed or not, without changing it.
func Nodes(workflow *wfv1.Workflow) (wfv1.Nodes, error) {
	status := &workflow.Status
	if status.IsOffloadNodeStatus() {
		return nil, ErrOffloaded
	}
	if len(status.Nodes) > 0 || status.CompressedNodes == "" {
		return status.Nodes, nil
	}
	var nodes wfv1.Nodes
	content, err := decompress(status.CompressedNodes)
	if err == nil {
		err = json.Unmarshal(content, &nodes)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the compressed nodes of %s: %w", workflow.Name, err)
	}
	return nodes, nil
}

// decompress tells the engine's three formats apart as the engine does: brotli has no magic number.
func decompress(encoded string) ([]byte, error) {
	content, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(content, []byte("\x28\xb5\x2f\xfd")):
		return zstd.DecodeTo(nil, content)
	case bytes.HasPrefix(content, []byte("\x1f\x8b")):
		reader, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	}
	return io.ReadAll(brotli.NewReader(bytes.NewReader(content)))
}
