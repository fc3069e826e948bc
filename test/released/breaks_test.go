package released_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// deliberateBreaks holds the lines of breaks.txt by their heading.
type deliberateBreaks map[string][]string

func parseBreaks(text string) deliberateBreaks {
	breaks, heading := deliberateBreaks{}, ""
	for _, line := range lines(text) {
		switch {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "["):
			heading = strings.TrimSuffix(line[1:], "]")
		default:
			breaks[heading] = append(breaks[heading], line)
		}
	}
	return breaks
}

func (d deliberateBreaks) cover(promise string) bool {
	for _, listed := range d {
		for _, line := range listed {
			if prefix, open := strings.CutSuffix(line, "*"); line == promise || open && strings.HasPrefix(promise, prefix) {
				return true
			}
		}
	}
	return false
}

// unexplained returns the headings that the changelog lacks, or has with nothing under them.
func (d deliberateBreaks) unexplained(changelog string) (headings []string) {
	for heading := range d {
		if !regexp.MustCompile(`(?m)^#+ ` + regexp.QuoteMeta(heading) + `\n+[^#\s]`).MatchString(changelog) {
			headings = append(headings, heading)
		}
	}
	return headings
}

// broken fails the test unless breaks.txt lists the promise.
func broken(t *testing.T, promise, why string) {
	t.Helper()
	if !parseBreaks(read(t, "breaks.txt")).cover(promise) {
		t.Errorf("this promise is broken; keep it, or list it in breaks.txt:\n%s\n%s", promise, why)
	}
}

// kept reports each of the release's promises that is not among the present ones.
func kept(t *testing.T, released, present []string) {
	t.Helper()
	for _, promise := range missing(released, present) {
		broken(t, promise, "")
	}
}

func missing(wanted, from []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(line string) bool { return slices.Contains(from, line) })
}

func TestEveryDeliberateBreakHasItsUpgradeStep(t *testing.T) {
	changelog, _ := os.ReadFile(root + "/CHANGELOG.md") // without it, no break is explained
	for _, heading := range parseBreaks(read(t, "breaks.txt")).unexplained(string(changelog)) {
		t.Errorf("breaks.txt lists breaks under [%s], and CHANGELOG.md has no upgrade step under such a heading", heading)
	}
}

func TestABreakIsCoveredOnlyByItsOwnLineAndAnUpgradeStep(t *testing.T) {
	breaks := parseBreaks("# flag a\nflag b\n[Told]\nflag c\njson .d*\n[Empty]\nflag e\n[Absent]\nflag f\n")
	for promise, want := range map[string]bool{"flag a": false, "flag c": true, "flag c VALUE": false, "json .d.e": true, "json .e": false} {
		if got := breaks.cover(promise); got != want {
			t.Errorf("%s: covered is %t", promise, got)
		}
	}
	got := breaks.unexplained("# Changes\n\n## Empty\n\n## Told\n\nDo this.\n")
	slices.Sort(got)
	if fmt.Sprintf("%q", got) != `["" "Absent" "Empty"]` {
		t.Errorf("unexplained: %q", got)
	}
}
