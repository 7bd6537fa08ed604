package manifest

import "bytes"

// overLimit is the error for input past a stated limit.
type overLimit string

func (e overLimit) Error() string { return string(e) }

// limitedBuffer refuses to grow past a size.
type limitedBuffer struct {
	content bytes.Buffer
	most    int
	full    bool
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.full = b.full || b.content.Len()+len(data) > b.most; b.full {
		return 0, overLimit("its output is larger than the limit")
	}
	return b.content.Write(data)
}

func (b *limitedBuffer) Bytes() []byte  { return b.content.Bytes() }
func (b *limitedBuffer) String() string { return b.content.String() }
