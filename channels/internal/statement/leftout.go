package statement

import (
	"strconv"
	"strings"
)

// maxListed is how many lines a note names.
const maxListed = 5

// LeftOut counts the rows of one kind that a reader passes over, so that none goes unmentioned.
type LeftOut struct {
	count int
	lines []string
}

// Add counts the row on a line.
func (l *LeftOut) Add(line int) {
	if l.count++; l.count <= maxListed {
		l.lines = append(l.lines, strconv.Itoa(line))
	}
}

// Note records the rows, if there were any. What is a plural, such as "pre-authorisations".
func (l *LeftOut) Note(out *Output, file, what string) {
	if l.count == 0 {
		return
	}
	lines := strings.Join(l.lines, ", ")
	if l.count > maxListed {
		lines += ", ..."
	}
	out.Notef("%s: left out %s: %d (line %s)", file, what, l.count, lines)
}
