package released_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestTheCommandsFlagsAndVariablesAreStillThere(t *testing.T) {
	t.Parallel()
	kept(t, taken(t, "flags.txt"), commandTree(t, ""))
}

var (
	helpSection = regexp.MustCompile(`(?m)^(?:GLOBAL )?(COMMANDS|OPTIONS):\n((?:.+\n)+)`)
	helpFlag    = regexp.MustCompile(`(--[a-z][\w-]*)( \S)?`)
	variable    = regexp.MustCompile(`\$(RECONCTL_\w+)`)
)

// commandTree lists what the help of a command and of its subcommands offers.
func commandTree(t *testing.T, command string) (offers []string) {
	t.Helper()
	for _, section := range helpSection.FindAllStringSubmatch(output(t, "", "reconctl"+command+" --help"), -1) {
		for _, line := range lines(section[2]) {
			names, description, _ := strings.Cut(line, "  ")
			if section[1] == "COMMANDS" {
				if description == "" {
					continue // the heading of a group
				}
				for name := range strings.SplitSeq(names, ", ") {
					offers = append(offers, "command"+command+" "+name)
					offers = append(offers, commandTree(t, command+" "+name)...)
				}
				continue
			}
			for _, flag := range helpFlag.FindAllStringSubmatch(names, -1) {
				if flag[2] != "" {
					flag[1] += " VALUE"
				}
				offers = append(offers, "flag"+command+" "+flag[1])
			}
			for _, name := range variable.FindAllStringSubmatch(description, -1) {
				offers = append(offers, "variable"+command+" "+name[1])
			}
		}
	}
	return offers
}

func TestTheCommandsThatNeedNoServerRun(t *testing.T) {
	t.Parallel()
	files := filesOfTheManual(t)
	for _, line := range taken(t, "commands.txt") {
		folder := t.TempDir()
		check(t, os.CopyFS(folder, os.DirFS(files)))
		if strings.Contains(line, "=statements/") {
			output(t, folder, "cd statements; mkdir wx ali; mv wechat* wx; mv alipay* ali") // as the service exports them
		}
		// The manual writes ... for the usual flags.
		typed := strings.Replace(line, "reconcile ...", "reconcile --orders orders.csv ...", 1)
		typed = strings.Replace(typed, "...", "--date 2026-03-14 --statement bills/", 1)
		if printed, err := shell(t, folder, typed).CombinedOutput(); err != nil {
			broken(t, "run "+line, string(printed))
		}
	}
}

// filesOfTheManual fills a folder with small files under the names that the manual's commands use.
func filesOfTheManual(t *testing.T) string {
	t.Helper()
	days, folder := t.TempDir(), t.TempDir()
	output(t, days, "reconctl fixtures generate --out . --date 2026-03-01 --days 31 --orders 10 --faults 1 --span")
	check(t, os.CopyFS(folder, os.DirFS(release+"/tree")))
	check(t, os.CopyFS(folder, os.DirFS(days+"/2026-03-14")))
	check(t, os.CopyFS(folder+"/bills", os.DirFS(days+"/2026-03-14/statements")))
	check(t, os.CopyFS(folder+"/march", os.DirFS(days+"/all/statements")))
	saveAsWorkbook(t, folder+"/orders.csv", folder+"/orders.xlsx")
	saveAsWorkbook(t, days+"/all/orders.csv", folder+"/march.xlsx")
	saveAsWorkbook(t, days+"/all/refunds.csv", folder+"/march-refunds.xlsx")
	output(t, days+"/2026-03-13", "reconctl reconcile --date 2026-03-13 --orders orders.csv --statement statements --carry-out carry")
	for _, name := range []string{"2026-03-13.carry", "carry-in.jsonl"} {
		write(t, filepath.Join(folder, name), read(t, days+"/2026-03-13/carry"))
	}
	output(t, folder, "reconctl mapping --orders orders.xlsx > shop.toml")
	return folder
}

func saveAsWorkbook(t *testing.T, csvPath, path string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(read(t, csvPath))).ReadAll()
	check(t, err)
	workbook := excelize.NewFile()
	for i, row := range rows {
		cell, err := excelize.CoordinatesToCellName(1, i+1)
		check(t, err)
		check(t, workbook.SetSheetRow("Sheet1", cell, &row))
	}
	check(t, workbook.SaveAs(path))
}
