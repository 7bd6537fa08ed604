package workflow

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"testing"

	"github.com/andybalholm/brotli"
	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/klauspost/compress/zstd"
)

func TestNodesInEveryCompression(t *testing.T) {
	var gzipped, brotlied, zstded bytes.Buffer
	zstdWriter, err := zstd.NewWriter(&zstded)
	for compressed, writer := range map[*bytes.Buffer]io.WriteCloser{&gzipped: gzip.NewWriter(&gzipped), &brotlied: brotli.NewWriter(&brotlied), &zstded: zstdWriter} {
		_, writing := io.WriteString(writer, `{"a":{"phase":"Running"}}`)
		if err := errors.Join(err, writing, writer.Close()); err != nil {
			t.Fatal(err)
		}
		nodes, err := Nodes(&wfv1.Workflow{Status: wfv1.WorkflowStatus{CompressedNodes: base64.StdEncoding.EncodeToString(compressed.Bytes())}})
		if err != nil || nodes["a"].Phase != wfv1.NodeRunning {
			t.Errorf("%T: got %v, %v", writer, nodes, err)
		}
	}
}
