package books

import (
	"context"
	"strings"

	"github.com/reconctl/reconctl/internal/formats/table"
)

const buyerNames = "user_id customer_id member_id buyer_id 用户ID 会员ID 客户ID 买家ID 用户编号 会员编号 客户编号"

// ReadBuyers adds each order's user, which no reconciliation needs. Without a column's name it tries the usual ones,
// and adds nothing if there is none.
func (f *File) ReadBuyers(ctx context.Context, column string, buyers map[string]string) error {
	names := strings.Fields(buyerNames)
	if column != "" {
		names = []string{column}
	}
	for _, p := range f.parts {
		user := p.table.Column(names...)
		if !user.Found() {
			if column == "" {
				continue
			}
			return p.table.Require("give --user-column the heading of the column that holds the users' ids", user)
		}
		err := p.table.Scan(ctx, func(rows *table.Rows) error {
			for rows.Next() {
				if len(rows.Cell(user)) == 0 {
					continue
				}
				order, buyer := string(rows.OptionalID(p.columns[orderID])), string(rows.OptionalID(user))
				if known := buyers[order]; known != "" && buyer != "" && known != buyer {
					rows.Fail(user, "differs from another row of the same order", "give an order one user")
				} else if order != "" && buyer != "" {
					buyers[order] = buyer
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
