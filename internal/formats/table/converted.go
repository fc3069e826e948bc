package table

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

var oneLine = strings.NewReplacer(`"`, `""`, "\r", " ", "\n", " ")

// appendRow writes cells as one line of CSV, so that a line's number is its row's.
func appendRow(text []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendCell(text, cell)
	}
	return append(text, '\n')
}

func appendCell(text []byte, cell string) []byte {
	if strings.ContainsAny(cell, "\",\r\n") {
		return append(append(append(text, '"'), oneLine.Replace(cell)...), '"')
	}
	return append(text, cell...)
}

// asText makes a stream of start and then the lines that more appends, until it returns an error or io.EOF.
func (e *Entry) asText(start []byte, more func(text []byte) ([]byte, error), release func() error) io.ReadCloser {
	text := &convertedText{entry: e, more: more, release: release, unread: start}
	// Shared strings and dictionaries let a small file stand for any amount of text.
	return readCloser{&limitedReader{text, e, e.file.unpackLimit()}, text}
}

type convertedText struct {
	entry          *Entry
	more           func([]byte) ([]byte, error)
	release        func() error
	buffer, unread []byte
	err            error
}

func (c *convertedText) Read(into []byte) (n int, err error) {
	defer c.entry.recoverDamage(&err)
	for len(c.unread) == 0 && c.err == nil {
		c.buffer, c.err = c.more(c.buffer[:0])
		c.unread = c.buffer
	}
	if len(c.unread) == 0 {
		return 0, c.err
	}
	n = copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *convertedText) Close() error { return c.release() }

// recoverDamage turns a panic into an error: the libraries for .xls and Parquet panic on some damaged files.
func (e *Entry) recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = e.damaged(errors.New(fmt.Sprint(cause)))
	}
}
