// Package localmariadb gives each test a database of its own on a real, throwaway MariaDB.
//
// One server, on a private Unix socket, serves the whole test binary. It starts on first use and is gone when the binary ends.
package localmariadb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // the driver

	"github.com/reconctl/reconctl/internal/base/tempdir"
)

// Password is that of the user in every database's URL.
const Password = "s3cret-of-the-books"

const (
	pidFile      = "mariadb.pid"
	startTimeout = 2 * time.Minute
)

var (
	databaseCount atomic.Int64
	sharedServer  = sync.OnceValues(start)
)

// Database makes an empty database. It gives a connection that may do anything, and the URL of a user that has a password.
func Database(t testing.TB) (*sql.DB, string) {
	t.Helper()
	folder, err := sharedServer()
	must(t, err)
	name := fmt.Sprintf("test_%d", databaseCount.Add(1))
	server := connect(folder, "")
	_, err = server.ExecContext(t.Context(), fmt.Sprintf(
		"CREATE DATABASE %[1]s CHARACTER SET utf8mb4; CREATE USER %[1]s@localhost IDENTIFIED BY '%[2]s'; GRANT ALL ON %[1]s.* TO %[1]s@localhost", name, Password))
	must(t, errors.Join(err, server.Close()))
	db := connect(folder, name)
	t.Cleanup(func() { must(t, db.Close()) })
	return db, fmt.Sprintf("mysql://%[1]s:%[2]s@/%[1]s?socket=%[3]s", name, Password, url.QueryEscape(socket(folder)))
}

func socket(folder *tempdir.Folder) string { return filepath.Join(folder.Path, "mariadb.sock") }

func connect(folder *tempdir.Folder, name string) *sql.DB {
	db, _ := sql.Open("mysql", "root@unix("+socket(folder)+")/"+name+"?multiStatements=true&interpolateParams=true") // the form is valid
	return db
}

func start() (*tempdir.Folder, error) {
	var program string
	for _, place := range []string{"mariadbd", "/usr/sbin/mariadbd", "/usr/libexec/mariadbd"} {
		if found, err := exec.LookPath(place); err == nil {
			program = found
			break
		}
	}
	if program == "" {
		return nil, errors.New("mariadbd is not installed: run scripts/install-missing mariadb")
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	folder, err := tempdir.New("reconctl-mariadb", pidFile, "TERM")
	if err != nil {
		return nil, err
	}
	log := filepath.Join(folder.Path, "log")
	options := []string{
		"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(folder.Path, "data"), "--tmpdir=" + folder.Path,
		"--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync",
	}
	if output, err := exec.Command("mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mariadb-install-db: %w\n%s", err, output)
	}
	server := exec.Command(program, append(options,
		"--skip-networking", "--socket="+socket(folder), "--pid-file="+filepath.Join(folder.Path, pidFile), "--log-error="+log)...)
	if err := server.Start(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	go func() {
		_ = server.Wait() // the log tells why
		cancel()
	}()
	db := connect(folder, "")
	defer db.Close() //nolint:errcheck // only pinged
	for db.PingContext(ctx) != nil {
		if ctx.Err() != nil {
			output, _ := os.ReadFile(log)
			return nil, fmt.Errorf("%s did not start:\n%s", program, output)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return folder, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("test MariaDB: %v", err)
	}
}
