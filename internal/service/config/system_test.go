package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnInstalledProgramFindsTheSystemsFile(t *testing.T) {
	system := filepath.Join(t.TempDir(), DefaultFile)
	finds := func(program, want string) {
		t.Helper()
		if got := find(program, system); got != want {
			t.Errorf("%s reads %s, not %s", program, got, want)
		}
	}
	t.Chdir(t.TempDir())
	finds("/usr/bin/reconctl", DefaultFile)
	must(t, WriteSystemStarter(system, BooksOwn))
	finds("/usr/bin/reconctl", system)
	finds("/usr/local/bin/reconctl", system)
	finds("/home/li/reconctl/bin/reconctl", DefaultFile)
	for _, own := range []string{DefaultFile, "reconctl-data"} {
		must(t, os.WriteFile(own, nil, 0o600))
		finds("/usr/bin/reconctl", DefaultFile)
		must(t, os.Remove(own))
	}
}

func TestTheSystemsStarterWritesOnlyWhereTheServiceMay(t *testing.T) {
	for source, inbox := range map[BooksSource]string{BooksOwn: "", BooksFiles: "/var/lib/reconctl/inbox"} {
		path := filepath.Join(t.TempDir(), DefaultFile)
		must(t, WriteSystemStarter(path, source))
		c, err := Load(path)
		must(t, err)
		must(t, c.CheckService())
		info, err := os.Stat(path)
		must(t, err)
		if c.DataDir != "/var/lib/reconctl" || c.Books.Inbox != inbox || info.Mode().Perm() != 0o640 {
			t.Errorf("%s: the data is in %q and the inbox in %q, and the mode is %s", source, c.DataDir, c.Books.Inbox, info.Mode())
		}
	}
}
