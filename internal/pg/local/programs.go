package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestVersion = 14

// usualPlaces are where packages put the server's programs, which are seldom on PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",                               // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                        // postgresql.org's RPMs
	"/usr/libexec/postgresql*",                                // Alpine
	"/usr/lib/postgresql*/bin",                                // SUSE
	"/opt/homebrew/opt/postgresql*/bin",                       // Homebrew
	"/usr/local/opt/postgresql*/bin",                          // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",          // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/[0-9]*/bin", // Postgres.app
	"/usr/local/pgsql/bin",                                    // built from source
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPrograms returns the first folder of PostgreSQL programs that the cluster's owner can run. A cluster is readable only
// by the major version that made it; with no version given, any recent one will do.
func findPrograms(ctx context.Context, clusterFolder *os.File, version string) (string, error) {
	for _, dir := range candidates() {
		output, err := ownerCommand(ctx, clusterFolder, filepath.Join(dir, "postgres"), "--version").Output()
		match := majorVersion.FindSubmatch(output)
		if err != nil || match == nil {
			continue
		}
		major, _ := strconv.Atoi(string(match[1])) // digits only
		if string(match[1]) == version || version == "" && major >= oldestVersion {
			return dir, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if version != "" {
		return "", fmt.Errorf("the data needs PostgreSQL %s, which is not on PATH or in the usual places: install that version", version)
	}
	return "", fmt.Errorf("PostgreSQL %d or later is not on PATH or in the usual places: install it (apt install postgresql, "+
		"dnf install postgresql-server, brew install postgresql@17), or give --database-url", oldestVersion)
}

// CheckInstalled says what to install if a new private PostgreSQL could not be made.
func CheckInstalled(ctx context.Context) error {
	anyFolder, err := os.Open("/")
	if err != nil {
		return err
	}
	defer release(anyFolder)
	_, err = findPrograms(ctx, anyFolder, "")
	return err
}

// plainEnvironment keeps our secrets, and the user's PG* settings, from PostgreSQL's programs.
func plainEnvironment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"), "LC_ALL=C", "TZ=UTC"}
}

func candidates() []string {
	var dirs []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if initdb, err = filepath.EvalSymlinks(initdb); err == nil {
			dirs = append(dirs, filepath.Dir(initdb))
		}
	}
	for _, pattern := range usualPlaces {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		slices.Reverse(found)              // newest first
		dirs = append(dirs, found...)
	}
	return dirs
}
