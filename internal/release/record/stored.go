package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/migrate/ledger"
)

// Open reads a stored status. One whose ledger is damaged counts as having none.
func Open(stored v1alpha1.AppGraphStatus) State {
	opened, err := openLedger(stored.Ledger)
	if errors.Is(err, ledger.ErrNewer) {
		return State{Status: stored, Unreadable: err.Error()}
	}
	stored.Ledger = nil
	return State{Status: stored, Ledger: opened}
}

func openLedger(packed []byte) (*Ledger, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	if text, err = ledger.Migrate(text); err != nil {
		return nil, err
	}
	opened := &Ledger{}
	if err := json.Unmarshal(text, opened); err != nil {
		return nil, err
	}
	return opened, nil
}

// compressors are kept, as each takes a megabyte to make.
var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // a valid level
	return writer
}}

// Stored undoes Open.
func (s State) Stored() v1alpha1.AppGraphStatus {
	if s.Ledger == nil {
		return s.Status
	}
	var packed bytes.Buffer
	writer, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&packed)
	// Plain data goes into a buffer, so neither can fail.
	_ = json.NewEncoder(writer).Encode(s.Ledger)
	_ = writer.Close()
	s.Status.Ledger = packed.Bytes()
	return s.Status
}
