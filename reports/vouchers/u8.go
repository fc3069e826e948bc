package vouchers

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/internal/base/money"
)

// The widths of U8's fields, in bytes of GBK.
const u8Summary, u8Code = 60, 15

// u8Field has no way to quote a comma, so it becomes a Chinese one.
func u8Field(s string) string {
	encoded, _ := encoding.ReplaceUnsupported(simplifiedchinese.GBK.NewEncoder()).String(strings.NewReplacer(",", "，", `"`, "”").Replace(oneLine(s)))
	return strings.ReplaceAll(encoded, "\x1a", "?")
}

func writeU8(w io.Writer, all []voucher, chart *Chart) error {
	var out strings.Builder
	out.WriteString(u8Field("填制凭证") + ",V800\r\n")
	for _, v := range all {
		for _, l := range v.lines {
			if len(u8Field(l.Code)) > u8Code {
				return fmt.Errorf("the code of the role %s, %s, is longer than the %d characters that U8 takes", l.Role, l.Code, u8Code)
			}
			about := []rune(l.about)
			for len(about) > 0 && len(u8Field(string(about)+l.trail)) > u8Summary {
				about = about[:len(about)-1]
			}
			side := func(amount int64) string {
				if amount <= 0 {
					return "0"
				}
				return money.Format(amount, v.Currency)
			}
			fmt.Fprintf(&out, "%s,%s,%d,0,%s,%s,%s,%s,,,,%s\r\n", v.Day, u8Field(chart.word()), v.number, u8Field(string(about)+l.trail),
				u8Field(l.Code), side(l.Amount), side(-l.Amount), u8Field(chart.PreparedBy))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (c *Chart) word() string { return cmp.Or(c.VoucherWord, "记") }
