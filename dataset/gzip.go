package dataset

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
)

// An unpacker reads a gzip stream, within the limit on expansion.
type unpacker struct {
	*gzip.Reader
	packed   *countingReader
	unpacked int64
}

func newUnpacker(r io.Reader) (*unpacker, error) {
	packed := &countingReader{Reader: r}
	z, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("the gzip file is damaged: %w", err)
	}
	return &unpacker{Reader: z, packed: packed}, nil
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	u.unpacked += int64(n)
	switch {
	case u.unpacked > max(maxExpanded, maxExpansion*u.packed.bytes):
		return 0, fmt.Errorf("unpacked, the file passes the limit of %d MiB or %d times its size; unpack it first", maxExpanded>>20, maxExpansion)
	case err != nil && err != io.EOF:
		return n, fmt.Errorf("the gzip file is damaged: %w", err)
	}
	return n, err
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}
