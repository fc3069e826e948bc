package bills

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/gzip"
)

// MaxPackedBytes is the most that a bill may take once it is compressed: some fifteen million lines.
const MaxPackedBytes = 512 << 20

// ErrTooLarge is a file past MaxPackedBytes.
var ErrTooLarge = fmt.Errorf("the file is larger than %d MiB when compressed", MaxPackedBytes>>20)

// File takes a statement as it arrives, and holds it compressed. The zero value is ready.
type File struct {
	content bytes.Buffer
	packer  *gzip.Writer // nil if the original is an archive already
	hash    hash.Hash
	size    int64
}

func (f *File) Write(p []byte) (n int, err error) {
	if f.hash == nil {
		f.hash = sha256.New()
		// An archive that is not recognised here is only packed twice.
		if !bytes.HasPrefix(p, []byte("PK")) && !bytes.HasPrefix(p, []byte("\x1f\x8b")) {
			f.packer, _ = gzip.NewWriterLevel(&f.content, gzip.BestSpeed) // the level is valid
		}
	}
	if f.content.Len() > MaxPackedBytes {
		return 0, ErrTooLarge
	}
	f.hash.Write(p)
	f.size += int64(len(p))
	if f.packer != nil {
		return f.packer.Write(p)
	}
	return f.content.Write(p)
}

// finish gives the original's SHA-256.
func (f *File) finish() string {
	if f.hash == nil {
		return ""
	}
	if f.packer != nil {
		_ = f.packer.Close() // a buffer takes everything
	}
	return fmt.Sprintf("%x", f.hash.Sum(nil))
}

// Original opens the bill's file as it came.
func Original(ctx context.Context, db DB, b Bill) (io.Reader, error) {
	content, gzipped, err := b.load(ctx, db)
	if err != nil || !gzipped {
		return bytes.NewReader(content), err
	}
	return gzip.NewReader(bytes.NewReader(content))
}

// Extension is that of a channel's file: a zip, or else CSV.
func (f *File) Extension() string {
	if f.packer == nil {
		return ".zip"
	}
	return ".csv"
}
