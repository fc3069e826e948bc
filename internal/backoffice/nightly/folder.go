package nightly

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// WriteFolder writes all of an export's files or none, and gives their paths.
func WriteFolder(folder string, files func(AddFile) error) (written []string, _ error) {
	var batch atomicfile.Batch
	defer batch.Discard()
	err := files(func(name string, fill func(io.Writer) error) error {
		local, err := filepath.Localize(name)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		path := filepath.Join(folder, local)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		written = append(written, path)
		return batch.Add(path, fill)
	})
	for _, inputs := range append(runs.BookRoles(), "statements") {
		if err == nil {
			err = refuseOthers(filepath.Join(folder, nameOfBook(inputs)), written)
		}
	}
	if err != nil {
		return nil, err
	}
	return written, batch.Commit()
}

// refuseOthers keeps a file that has since been corrected from being reconciled beside its correction.
func refuseOthers(folder string, written []string) error {
	present, unlisted := statements.List(folder) // it fails if there are none
	for _, path := range present {
		if unlisted == nil && !slices.Contains(written, path) {
			return fmt.Errorf("%s is no part of this export; remove it, or choose another folder", path)
		}
	}
	return nil
}

// Zip writes an export's files as a zip. It calls begin before each, and so before its first byte.
func Zip(w io.Writer, made time.Time, begin func(), files func(AddFile) error) error {
	archive := zip.NewWriter(w)
	err := files(func(name string, fill func(io.Writer) error) error {
		begin()
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: made})
		if err != nil {
			return err
		}
		return fill(member)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// Unzip gives add each file of a zip, once all of it has arrived.
func Unzip(download io.Reader, add AddFile) error {
	spool, err := os.CreateTemp("", "reconctl-export-")
	if err != nil {
		return err
	}
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }()
	size, err := io.Copy(spool, download)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return fmt.Errorf("the export was cut short, and the server's log says why: %w", err)
	}
	for _, member := range archive.File {
		err := add(member.Name, func(w io.Writer) error {
			content, err := member.Open()
			if err == nil {
				_, err = io.Copy(w, content)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
