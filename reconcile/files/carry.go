package files

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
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
	content, err := os.ReadFile(r.CarryIn)
	if err != nil {
		return fmt.Errorf("%w; on the first day, leave out --carry-in", err)
	}
	carry, err := reconcile.ReadCarry(bytes.NewReader(content))
	if err == nil && carry.Day != r.first-1 {
		err = &reconcile.CarryDayError{Got: carry.Day, Want: r.first - 1}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.CarryIn, err)
	}
	r.Engine.Carry = carry
	r.consulted = append(r.consulted, reconcile.Input{
		Role: reconcile.RoleCarry, Name: r.CarryIn, Rows: int64(len(carry.Orders)),
		Bytes: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256(content)),
	})
	return nil
}
