package table

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// Legacy names the encoding of an entry that proved not to be Unicode, for a format that knows better
// than to take it for GBK. It must follow Head, and the options' encoding overrules it.
func (e *Entry) Legacy(actual encoding.Encoding) {
	if e.file.encoding == nil && e.encoding == simplifiedchinese.GB18030 {
		e.encoding = actual
		if head, err := readStart(e.Text, headSize); err == nil { // the next reading meets any fault again
			e.head = head
		}
	}
}
