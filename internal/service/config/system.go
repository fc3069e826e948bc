package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// The places of the service that the systemd unit runs.
const (
	SystemFile    = "/etc/reconctl/reconctl.toml"
	systemDataDir = "/var/lib/reconctl"
)

// A build that lies anywhere else, such as in a checkout whose tests run it, must never reach the live service unasked.
var installedIn = []string{"/usr/bin", "/usr/local/bin"}

// Find gives the file to read when none is named. An installed program reads the system's, unless the working folder has
// a configuration or a database of its own.
func Find(program string) string { return find(program, SystemFile) }

func find(program, system string) string {
	if !slices.Contains(installedIn, filepath.Dir(program)) {
		return DefaultFile
	}
	for _, own := range []string{DefaultFile, Default().DataDir} {
		if _, err := os.Stat(own); err == nil {
			return DefaultFile
		}
	}
	// One that this user may not read still counts, so that they are told why.
	if _, err := os.Stat(system); errors.Is(err, fs.ErrNotExist) {
		return DefaultFile
	}
	return system
}
