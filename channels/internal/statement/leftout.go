package statement

import (
	"slices"
	"strconv"
	"strings"
)

// maxListed is how many lines a note names.
const maxListed = 5

// LeftOut counts the rows of one kind that a reader passes over, so that none goes unmentioned.
type LeftOut struct {
	count int
	lines []int
}

// Add counts the row on a line.
func (l *LeftOut) Add(line int) {
	if l.count++; l.count <= maxListed {
		l.lines = append(l.lines, line)
	}
}

// Merge adds the rows that another goroutine counted.
func (l *LeftOut) Merge(other LeftOut) {
	l.count, l.lines = l.count+other.count, append(l.lines, other.lines...)
	slices.Sort(l.lines)
	l.lines = l.lines[:min(len(l.lines), maxListed)]
}

// Note records the rows, if there were any. What is a plural, such as "pre-authorisations".
func (l *LeftOut) Note(out *Output, file, what string) {
	if l.count > 0 {
		out.Notef("%s: left out %s: %s", file, what, l.list())
	}
}

// Gap is Note for rows that hold money.
func (l *LeftOut) Gap(out *Output, file, what string) {
	if l.count > 0 {
		out.Gapf("%s holds %s: %s", file, what, l.list())
	}
}

func (l *LeftOut) list() string {
	var lines []string
	for _, line := range slices.Sorted(slices.Values(l.lines)) {
		lines = append(lines, strconv.Itoa(line))
	}
	if l.count > maxListed {
		lines = append(lines, "...")
	}
	return strconv.Itoa(l.count) + " (line " + strings.Join(lines, ", ") + ")"
}
