// Package original holds a file as it came, compressed, with its size and hash.
package original

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/gzip"
)

// maxPackedBytes is the most that a file may take once it is compressed: some fifteen million lines.
const maxPackedBytes = 512 << 20

var errTooLarge = fmt.Errorf("the file is larger than %d MiB when compressed", maxPackedBytes>>20)

// Packed is a file as it is stored. The readers of tables take Content as it is.
type Packed struct {
	Content []byte
	Gzipped bool // by us; an archive is left alone
}

// Open gives the file as it came.
func (p Packed) Open() (io.Reader, error) {
	if p.Gzipped {
		return gzip.NewReader(bytes.NewReader(p.Content))
	}
	return bytes.NewReader(p.Content), nil
}

// File is a file that has arrived in full. Its size and hash are those of the original.
type File struct {
	Packed
	Size   int64
	SHA256 string
}

// Take gives the file that fill writes.
func Take(fill func(io.Writer) error) (File, error) {
	var w Writer
	if err := fill(&w); err != nil {
		return File{}, err
	}
	return w.Finish(), nil
}

// Read gives the file that a reader holds.
func Read(content io.Reader) (File, error) {
	return Take(func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// Writer takes a file as it arrives. The zero value is ready.
type Writer struct {
	content bytes.Buffer
	packer  *gzip.Writer
	hash    hash.Hash
	size    int64
}

func (w *Writer) Write(p []byte) (n int, err error) {
	if w.hash == nil {
		w.hash = sha256.New()
		// An archive that is not recognised here is only packed twice.
		if !bytes.HasPrefix(p, []byte("PK")) && !bytes.HasPrefix(p, []byte("\x1f\x8b")) {
			w.packer, _ = gzip.NewWriterLevel(&w.content, gzip.BestSpeed) // the level is valid
		}
	}
	if w.content.Len() > maxPackedBytes {
		return 0, errTooLarge
	}
	w.hash.Write(p)
	w.size += int64(len(p))
	if w.packer != nil {
		return w.packer.Write(p)
	}
	return w.content.Write(p)
}

// Finish must follow the last Write.
func (w *Writer) Finish() File {
	if w.hash == nil {
		return File{}
	}
	if w.packer != nil {
		_ = w.packer.Close() // a buffer takes everything
	}
	return File{Packed{w.content.Bytes(), w.packer != nil}, w.size, fmt.Sprintf("%x", w.hash.Sum(nil))}
}
