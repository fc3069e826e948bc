package inbox

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
)

// tableWords are tried in order, since the name of a table of items or refunds often holds the word for orders too.
var tableWords = []struct {
	role  string
	words *regexp.Regexp
}{
	{reconcile.RoleTopUps, regexp.MustCompile(`top.?up|recharge|充值`)},
	{reconcile.RoleRefunds, regexp.MustCompile(`refund|退款|售后`)},
	{reconcile.RoleStock, regexp.MustCompile(`stock|inventory|库存`)},
	{reconcile.RoleItems, regexp.MustCompile(`item`)},
	{reconcile.RoleOrders, regexp.MustCompile(`order|订单`)},
}

func (b *Inbox) roleOf(ctx context.Context, name string) (string, error) {
	path, channel := filepath.Join(b.Folder, name), ""
	if file, err := statements.Open(path, statements.Options{Zone: b.Zone}); err == nil {
		channel, _ = file.Channel, file.Close() // only read
	}
	return RoleOf(name, channel, func() (string, error) {
		content, _ := os.ReadFile(path) // a file that cannot be read holds no table, and is refused as a statement
		return b.Runs.RoleOf(ctx, name, content)
	})
}

// RoleOf gives the table of the books that a file holds, or "" if it is to be tried as a statement. Channel is that of a
// file that reads as one. A channel's bill is known for sure. A bank's table is less so, and gives way to a name.
func RoleOf(name, channel string, byColumns func() (string, error)) (string, error) {
	if channel != "" && channel != reconcile.ChannelBank {
		return "", nil
	}
	for _, table := range tableWords {
		if table.words.MatchString(strings.ToLower(name)) {
			return table.role, nil
		}
	}
	if channel != "" {
		return "", nil
	}
	return byColumns()
}

// days are those that an export is of.
type days struct{ from, to reconcile.Day }

var datesInName = regexp.MustCompile(`20\d\d-\d\d-\d\d`)

func (b *Inbox) writtenOn(file state) reconcile.Day {
	return min(reconcile.DayOf(time.Unix(0, file.modified).In(b.Zone)), reconcile.DayOf(b.Now().In(b.Zone)))
}

// daysOf gives the day in a file's name, or the range of two. An export holds no day that had not ended when it was written,
// and with no date it is of the last that had.
func daysOf(name string, written reconcile.Day) days {
	of := days{written - 1, written - 1}
	for i, date := range datesInName.FindAllString(name, 2) {
		if day, err := reconcile.ParseDay(date); err == nil {
			if of.to = min(day, written-1); i == 0 {
				of.from = of.to
			}
		}
	}
	return of
}

// DaysInName gives the days that a file's name says it is of, which are zero if it has no date.
func DaysInName(name string, today reconcile.Day) (from, to reconcile.Day) {
	if !datesInName.MatchString(name) {
		return 0, 0
	}
	of := daysOf(name, today)
	return of.from, of.to
}
