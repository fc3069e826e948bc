package released_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var takeFrom = flag.String("take", "", "write testdata/release anew from the sources in `FOLDER`; see scripts/take-release")

// manual is a release's user docs.
type manual struct {
	folder string
	pages  map[string]string // by name, such as "wallet"
	text   string            // all of them
}

func TestTake(t *testing.T) {
	if *takeFrom == "" {
		t.Skip("only scripts/take-release runs this")
	}
	m := readManual(t, *takeFrom)
	check(t, os.RemoveAll(release))
	m.takeExamples(t)
	m.takeCommands(t)
	m.takeFlags(t)
	m.takeSettings(t)
	m.takeKeys(t)
	writeList(t, "output.txt", outputFields(t))
	write(t, release+"/openapi.json", servedDocument(t))
}

func readManual(t *testing.T, folder string) manual {
	t.Helper()
	m := manual{folder: folder, pages: map[string]string{}}
	for _, pattern := range []string{"/README*.md", "/docs/*.md"} {
		paths, err := filepath.Glob(folder + pattern)
		check(t, err)
		for _, path := range paths {
			page := read(t, path)
			m.pages[strings.TrimSuffix(filepath.Base(path), ".md")] = page
			m.text += page
		}
	}
	return m
}

func writeList(t *testing.T, name string, list []string) {
	t.Helper()
	slices.Sort(list)
	write(t, filepath.Join(release, name), strings.Join(slices.Compact(list), "\n")+"\n")
}

// matches returns what the first group of a pattern matches, each time.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func codeBlocks(language, text string) []string {
	return matches("(?ms)^```(?:"+language+")\n(.*?)^```", text)
}

// takeFile copies a file of the release, if there is one at that path.
func (m manual) takeFile(t *testing.T, path string) {
	t.Helper()
	if text, err := os.ReadFile(filepath.Join(m.folder, path)); err == nil {
		write(t, filepath.Join(release, "tree", path), string(text))
	}
}

// takeExamples copies the examples of each package that the manual introduces or links to, and the files that they open.
func (m manual) takeExamples(t *testing.T) {
	t.Helper()
	var folders []string
	for _, folder := range slices.Concat(matches("[Pp]ackage `([\\w/]+)`", m.text), matches(`\((?:\.\./)?([\w/]+)/example\w*_test\.go`, m.text)) {
		paths, err := filepath.Glob(filepath.Join(m.folder, folder, "example*_test.go"))
		check(t, err)
		for _, path := range paths {
			folders = append(folders, folder)
			m.takeFile(t, filepath.Join(folder, filepath.Base(path)))
			for _, opened := range matches(`"((?:\.\./|testdata/)[^"]+)"`, read(t, path)) {
				m.takeFile(t, filepath.Join(folder, opened))
			}
		}
	}
	writeList(t, "examples.txt", folders)
}

// takeCommands lists the command lines that need no server, up to any comment or pipe, and copies the files that they name.
func (m manual) takeCommands(t *testing.T) {
	t.Helper()
	const needsNoServer = `(?m)^(?:\$ )?(reconctl (?:fixtures|init|mapping|reconcile|statement inspect)\b[^#|\n]*)`
	var commands []string
	for _, block := range codeBlocks("sh|console", m.text) {
		for _, line := range matches(needsNoServer, strings.ReplaceAll(block, "\\\n", "")) {
			words := strings.Fields(line)
			commands = append(commands, strings.Join(words, " "))
			for _, word := range words {
				m.takeFile(t, word)
			}
		}
	}
	writeList(t, "commands.txt", commands)
}

// takeFlags lists what the release's help offers and the manual names. The manual often names a flag apart from its command,
// so a flag is promised for every command that has it.
func (m manual) takeFlags(t *testing.T) {
	t.Helper()
	shown := matches(`([\w-]+)`, m.text)
	writeList(t, "flags.txt", slices.DeleteFunc(commandTree(t, ""), func(offer string) bool {
		words := strings.Fields(strings.TrimSuffix(offer, " VALUE"))[1:]
		return len(missing(words, shown)) > 0 || slices.Contains(words, "--help")
	}))
}

// takeSettings copies the manual's TOML, and the file that init writes with all of its settings turned on.
func (m manual) takeSettings(t *testing.T) {
	t.Helper()
	mappingSection := regexp.MustCompile(`(?m)^\[(orders|items|refunds|stock)[].]`)
	for _, page := range slices.Sorted(maps.Keys(m.pages)) {
		for i, block := range codeBlocks("toml", m.pages[page]) {
			kind := "config"
			if mappingSection.MatchString(block) {
				kind = "mapping"
			}
			write(t, fmt.Sprintf("%s/%s/%s-%d.toml", release, kind, page, i+1), block)
		}
	}
	starter := output(t, t.TempDir(), "reconctl init >&2; cat reconctl.toml")
	starter = regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(starter, "$1")
	starter = regexp.MustCompile(`(?m)^(api_token|secret) = .*`).ReplaceAllString(starter, `$1 = "env:SECRET"`)
	write(t, release+"/config/init.toml", starter)
}

// takeKeys lists the first column of the configuration's tables of keys. A heading such as "Key in `[events]`" gives their section.
func (m manual) takeKeys(t *testing.T) {
	t.Helper()
	var keys []string
	for _, table := range matches(`(?m)^(\| Key.*\n(?:\|.*\n)+)`, m.pages["configuration"]) {
		cells, section := matches(`(?m)^\|([^|]*)`, table), ""
		for _, name := range matches(`\[(\w+)\]`, cells[0]) {
			section = name + "."
		}
		for _, key := range matches("`([\\w.]+)`", strings.Join(cells[1:], " ")) {
			keys = append(keys, section+key)
		}
	}
	writeList(t, "keys.txt", keys)
}
