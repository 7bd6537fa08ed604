package cli

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"
)

// stuckInput sends the signal once it is being read, and then never returns.
type stuckInput struct{ signal context.CancelFunc }

func (s stuckInput) Read([]byte) (int, error) {
	s.signal()
	select {}
}

func TestASignalEndsACommandThatDoesNotNoticeIt(t *testing.T) {
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	var stderr bytes.Buffer
	ended := make(chan int)
	go func() {
		ended <- Execute(ctx, []string{"syncdag", "generate", "-"}, stuckInput{signal}, io.Discard, &stderr)
	}()
	select {
	case code := <-ended:
		if code != exitFailed || stderr.String() != "syncdag: interrupted\n" {
			t.Errorf("exit %d: %s", code, &stderr)
		}
	case <-time.After(windDownGrace / 2):
		t.Error("it ran on")
	}
}
