// Package tempfile makes files that do not outlive their use.
package tempfile

import (
	"errors"
	"os"
)

// File is gone once it is closed.
type File struct {
	*os.File
	unlinked bool
}

// New makes a file in a folder, or in the system's temporary folder if that is empty.
func New(folder string) (*File, error) {
	file, err := os.CreateTemp(folder, "reconctl-")
	if err != nil {
		return nil, err
	}
	// Unlinked at once where the system allows it, so that not even a kill leaves it behind.
	return &File{file, os.Remove(file.Name()) == nil}, nil
}

// Close removes the file. It may be nil.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	err := f.File.Close()
	if !f.unlinked {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
