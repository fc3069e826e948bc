package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reconctl/reconctl/reconcile"
)

// openCarry finds where the carry comes from and goes to, and reads the day before's.
func (r *run) openCarry() (err error) {
	if r.CarryDir != "" {
		if r.CarryIn != "" || r.CarryOut != "" {
			return errors.New("--carry-dir takes the place of --carry-in and --carry-out; to go on from a carry file, copy it there under its day's name, such as 2026-03-14.carry")
		}
		if r.folder, err = openCarryFolder(r.CarryDir); err != nil {
			return err
		}
		if r.CarryIn, err = r.folder.before(r.first); err != nil {
			return err
		}
		r.CarryOut = r.folder.carryPath(r.last)
		if r.CarryIn == "" {
			r.consulted = append(r.consulted, reconcile.Input{Role: reconcile.RoleCarry, Name: r.CarryDir, Notes: []string{
				fmt.Sprintf("%s holds no earlier carry, so %s is taken as the first day", r.CarryDir, r.first),
			}})
		}
	}
	r.Engine.NoCarryOut = r.CarryOut == ""
	if r.CarryIn == "" {
		return nil
	}
	return r.readCarry()
}

// readCarry leaves the file open, since the engine takes its orders straight from there.
func (r *run) readCarry() error {
	file, err := os.Open(r.CarryIn)
	if err != nil {
		return fmt.Errorf("%w; on the first day, leave out --carry-in", err)
	}
	r.carryFile = file
	var content interface {
		io.Reader
		io.ReaderAt
	} = file
	if _, err := file.Seek(0, io.SeekStart); err != nil { // a pipe
		whole, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		content = bytes.NewReader(whole)
	}
	sum := sha256.New()
	size, err := io.Copy(sum, content)
	if err != nil {
		return err
	}
	carry, err := reconcile.OpenCarry(io.NewSectionReader(content, 0, size))
	if err == nil && carry.Day != r.first-1 {
		err = &reconcile.CarryDayError{Got: carry.Day, Want: r.first - 1}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.CarryIn, err)
	}
	r.Engine.Carry = carry
	r.consulted = append(r.consulted, reconcile.Input{Role: reconcile.RoleCarry, Name: r.CarryIn, Rows: carry.Len(), Bytes: size, SHA256: hex.EncodeToString(sum.Sum(nil))})
	return nil
}

// closeCarry lets the new carry replace the file, which Windows does not while it is open.
func (r *run) closeCarry() {
	if r.carryFile != nil {
		_, r.carryFile = r.carryFile.Close(), nil // only read
	}
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
