package local

import (
	"context"
	"errors"
	"os"
	"time"
)

type lockMode bool

const (
	shared    lockMode = false
	exclusive lockMode = true
)

const pollInterval = 10 * time.Millisecond

var errLocked = errors.New("locked by another process")

// tryLock locks an existing file or folder until the result is released, or returns errLocked.
func tryLock(path string, mode lockMode) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := flock(file, mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openOrCreate opens one of a data folder's own files.
func openOrCreate(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err := giveToFolderOwner(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// waitForLock locks a file, which it makes if it is missing.
func waitForLock(ctx context.Context, path string, mode lockMode) (*os.File, error) {
	file, err := openOrCreate(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	for err = flock(file, mode); errors.Is(err, errLocked); err = flock(file, mode) {
		if err = sleep(ctx, pollInterval); err != nil {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// isLockedAgainst reports whether a lock of this mode would have to wait.
func isLockedAgainst(path string, mode lockMode) (bool, error) {
	file, err := tryLock(path, mode)
	if errors.Is(err, errLocked) {
		return true, nil
	}
	if err == nil {
		release(file)
	}
	return false, ignoreMissing(err)
}

// release unlocks before it closes: a child that is between fork and exec would otherwise keep the lock a moment longer.
func release(lock *os.File) {
	unlock(lock)
	_ = lock.Close() // nothing was written
}
