package table

import (
	"bytes"
	"io"

	"github.com/reconctl/reconctl/internal/base/tempfile"
)

const (
	spillPage    = 4 << 10
	spillPages   = 256 // that are remembered
	spillAtATime = 16 * spillPage
)

// spill is a growing run of bytes. It holds the first in memory, and the rest in a temporary file.
type spill struct {
	entry *Entry // for errors
	room  int    // bytes of memory for the first

	first   []byte
	file    *tempfile.File
	written int64  // to the file, in whole pages
	last    []byte // not yet written
	pages   *[spillPages]page
}

type page struct {
	number  int64
	content []byte
}

func (s *spill) size() int64 { return int64(len(s.first)) + s.written + int64(len(s.last)) }

func (s *spill) Write(content []byte) (n int, err error) {
	fits := min(len(content), s.room-len(s.first))
	s.first, s.last = append(s.first, content[:fits]...), append(s.last, content[fits:]...)
	if len(s.last) < spillAtATime {
		return len(content), nil
	}
	if s.file == nil {
		if s.file, err = tempfile.New(""); err != nil {
			return 0, s.failure(err)
		}
	}
	whole := len(s.last) / spillPage * spillPage
	if _, err := s.file.WriteAt(s.last[:whole], s.written); err != nil {
		return 0, s.failure(err)
	}
	s.written, s.last = s.written+int64(whole), append(s.last[:0], s.last[whole:]...)
	return len(content), nil
}

// appendRange gives bytes that have been written.
func (s *spill) appendRange(into []byte, from, to int64) ([]byte, error) {
	for from < to {
		piece, err := s.startingAt(from)
		if err != nil {
			return into, s.failure(err)
		}
		piece = piece[:min(int64(len(piece)), to-from)]
		into, from = append(into, piece...), from+int64(len(piece))
	}
	return into, nil
}

func (s *spill) startingAt(offset int64) ([]byte, error) {
	if offset < int64(len(s.first)) {
		return s.first[offset:], nil
	}
	if offset -= int64(len(s.first)); offset >= s.written {
		return s.last[offset-s.written:], nil
	}
	if s.pages == nil {
		s.pages = new([spillPages]page)
	}
	number := offset / spillPage
	p := &s.pages[number%spillPages]
	if p.content == nil {
		*p = page{-1, make([]byte, spillPage)}
	}
	if p.number != number {
		p.number = -1
		if _, err := s.file.ReadAt(p.content, number*spillPage); err != nil {
			return nil, err
		}
		p.number = number
	}
	return p.content[offset%spillPage:], nil
}

// reader may be called by many goroutines, once nothing more is written.
func (s *spill) reader() io.Reader {
	return io.MultiReader(bytes.NewReader(s.first), io.NewSectionReader(s.file, 0, s.written), bytes.NewReader(s.last))
}

func (s *spill) failure(err error) *Error {
	return s.entry.Fail("needs a temporary file ("+err.Error()+")", "make room there, or set TMPDIR to another folder")
}

func (s *spill) Close() error { return s.file.Close() }
