// Package tempdir gives a throwaway server a folder that does not outlive this process, however the process ends.
package tempdir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// watchdog waits for its input to close, which the kernel does even after a panic or SIGKILL. It ignores the signals that
// a terminal sends to the whole process group. A server removes its pid file as it ends; ten seconds bound the wait.
const watchdog = `trap '' INT TERM HUP QUIT
read -r _
if read -r pid < "$2" && kill -s "$3" "$pid"; then
	tries=0
	while [ -e "$2" ] && [ $((tries += 1)) -le 200 ]; do sleep 0.05; done
fi
rm -rf "$1"`

// Folder is a temporary folder that only its owner can enter.
type Folder struct {
	Path     string
	watchdog *exec.Cmd
	lifeline io.Closer
}

// New makes the folder. When it is removed, or this process ends, the server named on the first line of pidFile (a path
// inside the folder) is sent the signal, such as "TERM".
func New(name, pidFile, signal string) (*Folder, error) {
	path, err := os.MkdirTemp(Root, name+"-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", watchdog, "sh", path, filepath.Join(path, pidFile), signal)
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("watch %s: %w", path, err), os.Remove(path))
	}
	return &Folder{Path: path, watchdog: cmd, lifeline: lifeline}, nil
}

// Root holds the folders. It is not $TMPDIR, which can be too long to hold a Unix socket.
const Root = "/tmp"

// Remove stops the server if it runs, and deletes the folder.
func (f *Folder) Remove() error {
	return errors.Join(f.lifeline.Close(), f.watchdog.Wait())
}
