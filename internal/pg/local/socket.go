package local

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconctl/reconctl/internal/base/tempdir"
)

const (
	port          = "5432" // only names the socket: nothing listens on TCP
	socketFile    = ".s.PGSQL." + port
	maxSocketPath = 103 // macOS; Linux allows 107
)

// socketPath is the name by which clients reach the folder that holds the socket.
type socketPath struct {
	dir        string
	linkFolder *os.File // set if dir is a link
}

// newSocketPath links to the cluster from a short private folder if its own path is too long for a socket's address, or
// holds a comma, which clients read as a list of hosts.
func newSocketPath(clusterDir string) (socketPath, error) {
	if len(filepath.Join(clusterDir, socketFile)) <= maxSocketPath && !strings.Contains(clusterDir, ",") {
		return socketPath{dir: clusterDir}, nil
	}
	folder, err := os.MkdirTemp(tempdir.Root, "reconctl-socket-")
	if err != nil {
		return socketPath{}, err
	}
	p := socketPath{dir: filepath.Join(folder, clusterFolder)}
	if err := os.Symlink(clusterDir, p.dir); err != nil {
		return socketPath{}, errors.Join(err, os.Remove(folder))
	}
	// systemd's sweep of old files in /tmp spares a locked folder.
	p.linkFolder, err = tryLock(folder, exclusive)
	return p, err
}

// url gives every part, so that no PG* variable can send a client elsewhere.
func (p socketPath) url(database string) string {
	host := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(p.dir)) // libpq does not read "+" as a space
	return fmt.Sprintf("postgres:///%s?host=%s&port=%s&user=%s&sslmode=disable", url.PathEscape(database), host, port, superuser)
}

func (p socketPath) remove() error {
	if p.linkFolder == nil {
		return nil
	}
	release(p.linkFolder)
	return os.RemoveAll(p.linkFolder.Name())
}
