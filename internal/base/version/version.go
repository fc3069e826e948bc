// Package version says which release of reconctl this is.
package version

import "runtime/debug"

const module = "github.com/reconctl/reconctl"

// stamped is set by the linker, in scripts/release and the Dockerfile.
var stamped string

// String gives a release's stamp, or else the module's version, whether it is the program or a library in one.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
