//go:build unix

package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

const supported = true

// giveToFolderOwner keeps root, at work in someone's data folder, from locking them out of what it makes there.
func giveToFolderOwner(path string) (given bool, _ error) {
	var folder syscall.Stat_t
	if err := syscall.Stat(filepath.Dir(path), &folder); err != nil || os.Geteuid() != 0 || folder.Uid == 0 {
		return false, err
	}
	return true, os.Lchown(path, int(folder.Uid), int(folder.Gid))
}

// handOver gives a new folder to an unprivileged user if this process is root, as which PostgreSQL refuses to run.
func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	if given, err := giveToFolderOwner(dir); given || err != nil {
		return err
	}
	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(account.Uid)
		gid, gidErr := strconv.Atoi(account.Gid)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return err
		}
		return os.Chown(dir, uid, gid)
	}
	return errors.New(`PostgreSQL does not run as root, and there is no user "postgres" or "nobody": add one, or run as an ordinary user`)
}

// ownerCommand runs a program as the folder's owner, with the folder open as descriptor 3. It gets a session of its own, so
// that Ctrl-C does not take the database from a server that is still finishing its requests.
func ownerCommand(ctx context.Context, folder *os.File, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = plainEnvironment()
	cmd.ExtraFiles = []*os.File{folder}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if os.Geteuid() == 0 {
		var stat syscall.Stat_t
		if err := syscall.Fstat(int(folder.Fd()), &stat); err != nil {
			cmd.Err = err
		}
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	}
	return cmd
}

// pathForOwner names the folder to an ownerCommand. Root's folders, such as /root, are closed to the user that PostgreSQL
// runs as; the open descriptor leads past them, and no permission has to be loosened.
func pathForOwner(folder *os.File) string {
	if os.Geteuid() == 0 && runtime.GOOS == "linux" {
		return "/proc/self/fd/3"
	}
	return folder.Name()
}

func sendSignal(pid int, signal syscall.Signal) error {
	if err := syscall.Kill(pid, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func flock(file *os.File, mode lockMode) error {
	how := syscall.LOCK_SH
	if mode == exclusive {
		how = syscall.LOCK_EX
	}
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errLocked
	}
	return err
}

func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // closing unlocks too
}
