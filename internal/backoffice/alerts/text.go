package alerts

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// disarm swaps in full-width look-alikes for what a robot acts on even in plain text: mentions (@all, <@id>, <at>), tags
// and the [label](address) that hides where a link leads.
var disarm = strings.NewReplacer("@", "＠", "<", "＜", ">", "＞", "](", "]（")

// chatText starts with the product's name, which a robot's keyword filter can be set to.
func chatText(message Message, maxBytes int) string {
	title := strings.ReplaceAll(message.Title, "\n", " ")
	text := fmt.Sprintf("[reconctl] %s: %s\n%s", strings.ToUpper(string(message.Severity)), title, message.Text)
	link := ""
	if message.Link != "" {
		link = "\n" + message.Link
	}
	return cut(disarm.Replace(strings.TrimSpace(strings.Map(visible, text))), maxBytes-len(link)) + link
}

// visible drops control characters, and those that reorder or hide text.
func visible(r rune) rune {
	switch {
	case r == '\n':
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf):
		return -1
	}
	return r
}

// cut shortens text to maxBytes between two characters, and marks the cut.
func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	const mark = "…"
	end := maxBytes - len(mark)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}
