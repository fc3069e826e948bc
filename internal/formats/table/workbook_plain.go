package table

import "bytes"

// Nearly every cell and text is written in one of a few ways, which are recognised here at a glance.
// Anything else, and whatever the window cuts in two, is left to the xmlReader.

// endsPlain marks the bytes that may mean something to XML, to a workbook's escapes or to CSV.
var endsPlain = [256]bool{'<': true, '&': true, '_': true, '"': true, ',': true, '\r': true, '\n': true}

// plainLength counts the bytes at the start of text that stand for themselves.
func plainLength(text []byte) int {
	for i, c := range text {
		if endsPlain[c] && (c != '_' || i+1 == len(text) || text[i+1] == 'x') {
			return i
		}
	}
	return len(text)
}

func cut(text []byte, prefix string) (rest []byte, found bool) {
	if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
		return text[len(prefix):], true
	}
	return text, false
}

// cutPlainText takes a text such as <t>paid</t>, and what stands before and after it.
func cutPlainText(xml []byte, before, after string) (text, rest []byte, found bool) {
	if rest, found = cut(xml, before); !found {
		return nil, nil, false
	}
	if rest, found = cut(rest, "<t>"); !found {
		if rest, found = cut(rest, `<t xml:space="preserve">`); !found {
			return nil, nil, false
		}
	}
	text = rest[:plainLength(rest)]
	if rest, found = cut(rest[len(text):], "</t>"); found {
		rest, found = cut(rest, after)
	}
	return text, rest, found
}

// cutPlainCell takes a cell such as <c r="B7" s="1" t="s"><v>12</v></c>.
func cutPlainCell(xml []byte, c *sheetCell) (rest []byte, found bool) {
	if rest, found = cut(xml, `<c r="`); !found {
		return nil, false
	}
	if c.column, rest = cutColumn(rest); c.column == 0 {
		return nil, false
	}
	if _, rest = cutNumber(rest); len(rest) == 0 || rest[0] != '"' {
		return nil, false
	}
	c.style, c.kind, c.value, c.formula = 0, cellNumber, nil, false
	if rest, found = cutPlainAttributes(rest[1:], c); !found {
		return nil, false
	}
	if rest, found = cut(rest, "/>"); found {
		return rest, true
	}
	if c.kind == cellInline {
		c.value, rest, found = cutPlainText(rest, "><is>", "</is></c>")
		return rest, found
	}
	if rest, found = cut(rest, "><v>"); !found {
		return cut(rest, "></c>")
	}
	c.value = rest[:plainLength(rest)]
	return cut(rest[len(c.value):], "</v></c>")
}

func cutPlainAttributes(rest []byte, c *sheetCell) (_ []byte, found bool) {
	for len(rest) > len(` s="`) && rest[0] == ' ' && rest[2] == '=' && rest[3] == '"' {
		switch value := rest[4:]; rest[1] {
		case 's':
			c.style, rest = cutNumber(value)
		case 't':
			end := 1
			if len(value) < 2 || value[1] != '"' || value[0] == '"' {
				end = max(0, bytes.IndexByte(value, '"'))
			}
			c.kind, rest = kindOfCell(value[:end]), value[end:]
		default:
			return nil, false
		}
		if rest, found = cut(rest, `"`); !found {
			return nil, false
		}
	}
	return rest, true
}

// cutColumn reads up to three letters, as a column from 1.
func cutColumn(text []byte) (column int, rest []byte) {
	i := 0
	for ; i < min(len(text), 3) && text[i]|0x20-'a' < 26; i++ {
		column = 26*column + int(text[i]|0x20-'a') + 1
	}
	return column, text[i:]
}

// cutNumber reads up to nine digits.
func cutNumber(text []byte) (number int, rest []byte) {
	i := 0
	for ; i < min(len(text), 9) && isDigit(text[i]); i++ {
		number = 10*number + int(text[i]-'0')
	}
	return number, text[i:]
}
