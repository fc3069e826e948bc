package table_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
)

func showYuan(rows *table.Rows, c *table.Column) string {
	return fmt.Sprint(rows.Number(c, table.Yuan))
}

func showTime(rows *table.Rows, c *table.Column) string {
	return time.Unix(rows.Time(c), 0).In(beijing.Zone).Format("060102T150405")
}

func TestNumbers(t *testing.T) {
	for cells, want := range map[string]string{
		"19.90|19.9|19|.5|0|19.9000":               "1990 1990 1900 50 0 1990",
		"¥19.90|￥ 19.90|19.90元|CNY 19.90|１９．９０":    "1990 1990 1990 1990 1990",
		"-1.50|(1.50)|1.50-|-¥1.50|¥-1.50|−1.5":    "-150 -150 -150 -150 -150 -150",
		"1,234.50|1.234,50|1 234,5|1'234.5":        "123450 123450 123450 123450",
		"1,234,567|12,34,567.00|19,90":             "123456700 123456700 1990",
		"59.699999999999996|7.0000000000000007E-2": "5970 7",
		"4.550E+01":         "4550",
		"1,234|19.90":       "123400 1990",
		"1.230|19,90":       "123000 1990",
		"1.230|0.500":       "123 50",
		"1,234|19":          `!t:2: column "a": "1,234" could have a decimal mark or a thousands separator`,
		"1.500|19.9|19,9":   "!--decimal point",
		"1.2.3":             `!"1.2.3" is not a decimal number`,
		"1,23,4":            "!is not a decimal number",
		"--1":               "!is not a decimal number",
		"19.9051":           "!has a fraction",
		"1.28E+03":          "!a spreadsheet has rounded",
		"$19.90":            "!is not in CNY",
		"":                  "!is empty",
		"92233720368547758": "!is too large",
		"10000000000000":    "!is too large",
	} {
		t.Run(cells, func(t *testing.T) {
			got, err := scan(column(cells), table.Options{}, showYuan)
			expect(t, got, err, want)
		})
	}
	got, err := scan(column("1,230"), table.Options{Decimal: "comma"}, showYuan)
	expect(t, got, err, "123")
	got, err = scan(column("1,230"), table.Options{Decimal: "point"}, showYuan)
	expect(t, got, err, "123000")
}

func TestTheWholeColumnSettlesACell(t *testing.T) {
	got, err := scan(column("1,234|"+strings.Repeat("5|", 100_000)+"19.90"), table.Options{}, showYuan)
	expect(t, got[:8], err, "123400 5")
}

func TestTimes(t *testing.T) {
	const at = "260314T090501"
	for cells, want := range map[string]string{
		"2026-03-14 09:05:01": at, "2026-03-14T09:05:01": at, "2026/3/14 9:05:01": at, "2026.03.14 09:05:01.250": at,
		"2026年3月14日 9时05分01秒": at, "2026/3/14 上午9:05:01": at, "20260314090501": at, "20260314 09:05:01": at,
		"2026-03-14T01:05:01Z": at, "2026-03-13 20:05:01-05": at, "2026-03-14 09:05:01 +0800 CST": at,
		"14/03/2026 09:05:01": at, "3/14/26 9:05:01 AM": at, "14-Mar-26 9:05:01": at, "Sat, March 14, 2026 9:05:01": at,
		"46095.378483796296": at, "1773450301": at, "1773450301250": at,
		"2026-03-14":                              "260314T000000",
		"2026/3/14 12:05 AM":                      "260314T000500",
		"2026/3/14 下午1:05":                        "260314T130500",
		"04.03.2026|03/03/2026":                   "260304T000000 260303T000000",
		"03/04/2026|13/04/2026":                   "260403T000000 260413T000000",
		"03/04/2026|03/14/2026":                   "260304T000000 260314T000000",
		"03/04/2026":                              `!"03/04/2026" could be more than one date`,
		"14/03/26":                                "!--date-order",
		"03/04/2026|13/04/2026|04/13/2026":        "!--date-order",
		"2026-02-30 09:05:01":                     "!is not a date and time",
		"2026-03-14 09:05:01|2026-03-14 24:05:01": "!t:3:",
		"2026-03-14 09:05:01|2026-03-14 09:0a:01": "!t:3:",
		"05:01.0":                                 "!is not a date and time",
	} {
		t.Run(cells, func(t *testing.T) {
			got, err := scan(column(cells), table.Options{}, showTime)
			expect(t, got, err, want)
		})
	}
	got, err := scan(column("03/04/2026"), table.Options{DateOrder: "mdy"}, showTime)
	expect(t, got, err, "260304T000000")
}

func TestPlainCellsAgreeWithTheStandardLibrary(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin") // it changes its offset
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var times, amounts, wantTimes, wantAmounts []string
		for _, seconds := range rapid.SliceOfN(rapid.Int64Range(0, 400*86400), 1, 30).Draw(t, "seconds") {
			text := time.Unix(1_770_000_000+seconds, 0).UTC().Format(time.DateTime)
			at, _ := time.ParseInLocation(time.DateTime, text, zone)
			times, wantTimes = append(times, text), append(wantTimes, at.In(beijing.Zone).Format("060102T150405"))
			amounts, wantAmounts = append(amounts, money.Format(seconds*seconds/2-9, "CNY")), append(wantAmounts, fmt.Sprint(seconds*seconds/2-9))
		}
		if got, err := scan(column(strings.Join(times, "|")), table.Options{Zone: zone}, showTime); got != strings.Join(wantTimes, " ") {
			t.Fatalf("%v gave %s, %v", times, got, err)
		}
		if got, err := scan(column(strings.Join(amounts, "|")), table.Options{}, showYuan); got != strings.Join(wantAmounts, " ") {
			t.Fatalf("%v gave %s, %v", amounts, got, err)
		}
	})
}

func TestIDs(t *testing.T) {
	for cells, want := range map[string]string{
		"0012|12E345|#1001|1.2|订单一|A": "0012 12E345 #1001 1.2 订单一 A",
		"4.2E+27":                     "!a spreadsheet has rounded",
		"4,20012E+27":                 "!a spreadsheet has rounded",
		"4E+27":                       "!a spreadsheet has rounded",
		"4.2e27":                      "!a spreadsheet has rounded",
		"100234.0":                    "!saved as a decimal number",
		"#REF!":                       "!error value",
		`"SO1001`:                     "!never closed",
		strings.Repeat("7", 255):      "!longer than 254 bytes",
		strings.Repeat("SO1001|", 200_000) + "\xb6\xa9\xb5\xa5": "!--encoding gbk",
	} {
		got, err := scan(column(cells), table.Options{}, func(rows *table.Rows, c *table.Column) string { return string(rows.ID(c)) })
		expect(t, got, err, want)
	}
}

func TestIDsRoundedAndWrittenInFull(t *testing.T) {
	for cells, want := range map[string]string{
		"4200002718202600000000000000":              "!rounded to 15 digits",
		"202603140905011000|202603140905027000":     "!rounded to 15 digits",
		"202603140905011000|202603140905027001":     "",
		"2026031409050110|SO2026031400000000000000": "",
	} {
		found, release, _ := find(column(cells), table.Options{})
		expect(t, "", found.CheckIDs(found.Column("a")), want)
		release()
	}
}

func FuzzCells(f *testing.F) {
	for _, seed := range []string{"¥1,234.50", "(1.5)", "7.0000000000000007E-2", "2026-03-14 09:05:01", "14 Mar 2026 9:05 PM +08:00", "2026年3月14日", "46095.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := table.ParseNumber(text, table.Yuan)
		if again, _ := table.ParseNumber(money.Format(value, "CNY"), table.Yuan); err == nil && again != value {
			t.Errorf("%q is %d, and then %d", text, value, again)
		}
		if at, err := table.ParseTime(text, beijing.Zone); err == nil && (at.Year() < 1970 || at.Year() > 2200) {
			t.Errorf("%q is %v", text, at)
		}
	})
}
