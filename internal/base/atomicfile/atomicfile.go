// Package atomicfile replaces files so that a reader, or a crash, sees the old content or the new and never a part.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. On any error the earlier file is left whole.
func Write(path string, fill func(io.Writer) error) error {
	var batch Batch
	defer batch.Discard()
	if err := batch.Add(path, fill); err != nil {
		return err
	}
	return batch.Commit()
}

// A Batch holds files that belong together: none is replaced until all have been written.
// The zero value is ready for use. Defer Discard.
type Batch struct {
	staged []stagedFile
}

type stagedFile struct{ temporary, target string }

// Add writes and syncs the new content of path, beside it. The file is for its owner alone, unless it replaces one
// whose permissions already kept out some users: those stay. A symbolic link keeps pointing at it. A device or pipe,
// such as /dev/stdout, cannot be replaced and is written at once.
func (b *Batch) Add(path string, fill func(io.Writer) error) error {
	if err := b.add(path, fill); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func (b *Batch) add(path string, fill func(io.Writer) error) error {
	earlier, err := os.Stat(path)
	exists := err == nil
	if exists && !earlier.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cause(err)
		}
		return errors.Join(buffered(device, fill), device.Close())
	}
	if exists {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".reconctl-"+rand.Text()+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return cause(err)
	}
	if exists && earlier.Mode().Perm()&0o004 == 0 {
		err = file.Chmod(earlier.Mode().Perm())
	}
	if err == nil {
		err = buffered(file, fill)
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	b.staged = append(b.staged, stagedFile{temporary, path})
	return nil
}

// Commit renames the files into place, in the order in which they were added.
func (b *Batch) Commit() error {
	for len(b.staged) > 0 {
		file := b.staged[0]
		if err := os.Rename(file.temporary, file.target); err != nil {
			return fmt.Errorf("replace %s (is it open in another program?): %w", file.target, errors.Unwrap(err))
		}
		b.staged = b.staged[1:]
		syncFolder(filepath.Dir(file.target))
	}
	return nil
}

// Discard removes whatever was added and not committed.
func (b *Batch) Discard() {
	for _, file := range b.staged {
		_ = os.Remove(file.temporary)
	}
	b.staged = nil
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// syncFolder makes a rename durable where it can: Windows and some network file systems cannot sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// cause drops the temporary file's name, which the user never chose.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
