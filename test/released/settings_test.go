package released_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/service/config"
)

func TestTheConfigurationsLoad(t *testing.T) { loadAll(t, "config", config.Load) }

func TestTheMappingsLoad(t *testing.T) { loadAll(t, "mapping", books.LoadMapping) }

func loadAll[Settings any](t *testing.T, folder string, load func(path string) (Settings, error)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(release, folder, "*.toml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s files: %v", folder, err)
	}
	for _, path := range paths {
		if _, err := load(path); err != nil {
			for _, fault := range lines(strings.ReplaceAll(err.Error(), release+"/", "")) {
				broken(t, "load "+fault, "")
			}
		}
	}
}

// The manual's tables also hold keys that none of its files uses. An account's keys are given without their section.
func TestTheConfigurationKeysAreStillRead(t *testing.T) {
	present := tomlKeys(reflect.TypeFor[config.Config](), "")
	for _, key := range taken(t, "keys.txt") {
		if !slices.Contains(present, key) && !slices.Contains(present, "accounts."+key) {
			broken(t, "key "+key, "")
		}
	}
}

func tomlKeys(settings reflect.Type, prefix string) (keys []string) {
	switch settings.Kind() {
	case reflect.Map, reflect.Slice, reflect.Pointer:
		return tomlKeys(settings.Elem(), prefix)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(settings) {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
				keys = append(append(keys, prefix+name), tomlKeys(field.Type, prefix+name+".")...)
			}
		}
	}
	return keys
}
