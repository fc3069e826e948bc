package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	restoringFolder = clusterFolder + ".restoring"
	keptPrefix      = clusterFolder + ".before-restore-"
	dumpMagic       = "PGDMP"
)

// ErrInUse is returned by Restore while another process has the data folder open.
var ErrInUse = errors.New("is in use: stop the server first")

// Backup writes one consistent snapshot, in pg_dump's custom format, while the database stays in use. The file is for its
// owner alone, appears only when it is whole, and never replaces another.
func (s *Server) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists and was left as it is; name another file", path)
	}
	dump, err := s.cluster.client(ctx, "pg_dump", s.URL(), "--format=custom")
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".reconctl-backup-*.tmp")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	// Given a name, pg_dump keeps the file's mode, indexes its content and syncs it.
	dump.Args = append(dump.Args, "--file", draft.Name())
	if err = errors.Join(draft.Close(), runClient(dump)); err == nil {
		err = renameDurably(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, ignoreMissing(os.Remove(draft.Name())))
	}
	return nil
}

// Restore makes a backup the data folder's database. It loads the backup into a new cluster, and lets accept inspect that
// by its URL, before the present one is touched. The present one is then renamed, never deleted: kept is its new path, or
// empty if there was none.
func Restore(ctx context.Context, dataDir, backupPath string, now time.Time, accept func(url string) error) (kept string, err error) {
	if !supported {
		return "", ErrUnsupported
	}
	backup, err := openBackup(backupPath)
	if err != nil {
		return "", err
	}
	defer release(backup)
	if dataDir, err = filepath.Abs(dataDir); err != nil {
		return "", err
	}
	control, err := takeControl(ctx, dataDir)
	if err != nil {
		return "", err
	}
	defer release(control)
	if used, err := isLockedAgainst(filepath.Join(dataDir, usersLock), exclusive); err != nil {
		return "", err
	} else if used {
		return "", fmt.Errorf("%s %w", dataDir, ErrInUse)
	}

	present, restored := newCluster(dataDir, clusterFolder, false), newCluster(dataDir, restoringFolder, false)
	if err := restored.discard(); err != nil { // left by a restore that was killed
		return "", err
	}
	if err := restored.load(ctx, backup, accept); err != nil {
		return "", errors.Join(fmt.Errorf("%s was not restored, and nothing has changed: %w", backupPath, err), restored.discard())
	}
	if present.exists() {
		if err := present.stop(fastShutdown); err != nil { // a killed server may have left it running
			return "", err
		}
		kept = filepath.Join(dataDir, keptPrefix+now.UTC().Format("20060102T150405.000Z"))
		if err := renameDurably(present.dir, kept); err != nil {
			return "", err
		}
	}
	return kept, renameDurably(restored.dir, present.dir)
}

func openBackup(path string) (*os.File, error) {
	backup, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	magic, _ := io.ReadAll(io.NewSectionReader(backup, 0, int64(len(dumpMagic)))) // a folder is no backup either
	if string(magic) != dumpMagic {
		release(backup)
		return nil, fmt.Errorf("%s was not written by `reconctl backup` or `pg_dump --format=custom`", path)
	}
	return backup, nil
}

// load makes the cluster from a backup, and leaves it stopped.
func (c cluster) load(ctx context.Context, backup *os.File, accept func(url string) error) (err error) {
	if err := c.create(ctx); err != nil {
		return err
	}
	socket, err := newSocketPath(c.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop(fastShutdown), socket.remove()) }()
	url := socket.url(defaultDatabase)
	if err := c.ensureRunning(ctx, url); err != nil {
		return err
	}
	restore, err := c.client(ctx, "pg_restore", url, "--single-transaction", "--no-owner", "--no-privileges")
	if err != nil {
		return err
	}
	restore.Stdin = backup
	if err := runClient(restore); err != nil {
		return err
	}
	// A backup holds no statistics, and the first queries would be planned blind.
	analyze, err := c.client(ctx, "vacuumdb", url, "--analyze-only", "--quiet")
	if err != nil {
		return err
	}
	if err := runClient(analyze); err != nil {
		return err
	}
	return accept(url)
}

// client prepares one of PostgreSQL's own tools, of the cluster's version.
func (c cluster) client(ctx context.Context, name, url string, args ...string) (*exec.Cmd, error) {
	programs, err := c.programs(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(programs, name), append(args, "--dbname", url)...)
	cmd.Env = plainEnvironment()
	return cmd, nil
}

func runClient(cmd *exec.Cmd) error {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}
