package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/tools/sandboxserver"
)

func sandboxFinishRefundCommand() *cli.Command {
	return &cli.Command{
		Name:      "finish-refund",
		Usage:     "end a refund that hangs or is abnormal",
		ArgsUsage: "REFUND_ID",
		Description: `Examples:
  reconctl sandbox finish-refund REFUND_0001
  reconctl sandbox finish-refund REFUND_0002 --fail`,
		Flags: []cli.Flag{
			sandboxDirFlag(),
			&cli.BoolFlag{Name: "fail", Usage: "refuse it for good instead of paying it out"},
			&cli.BoolFlag{Name: "to-merchant", Usage: "have WeChat Pay pay it into the merchant's own account"},
		},
		Action: func(c *cli.Context) (err error) {
			ending := sandboxserver.RefundEnding{Succeeded: !c.Bool("fail"), ToMerchant: c.Bool("to-merchant")}
			if ending.RefundID, err = onlyArgument(c); err != nil {
				return err
			}
			if ending.ToMerchant && !ending.Succeeded {
				return usageError(c, errors.New("give --fail or --to-merchant, not both"), false)
			}
			if err := sandboxClient(c).FinishRefund(c.Context, ending); err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Finished %s.\n", ending.RefundID)
			return nil
		},
	}
}

func sandboxPortalRefundCommand() *cli.Command {
	return &cli.Command{
		Name:      "portal-refund",
		Usage:     "refund an order's payment as a person does in the channel's portal",
		ArgsUsage: "ORDER_ID",
		Description: `Examples:
  reconctl sandbox portal-refund ORDER_0001 --refund-id PORTAL_0001 --amount 9.90`,
		Flags: []cli.Flag{
			sandboxDirFlag(),
			&cli.StringFlag{Name: "refund-id", Usage: "the refund's `NUMBER`"},
			&cli.StringFlag{Name: "amount", Usage: "refund this many `YUAN`", DefaultText: "the whole payment"},
		},
		Before: needsFlag("refund-id"),
		Action: func(c *cli.Context) (err error) {
			refund := sandboxserver.PortalRefund{RefundID: c.String("refund-id")}
			if refund.OrderID, err = onlyArgument(c); err != nil {
				return err
			}
			if c.IsSet("amount") {
				if refund.Amount, err = money.Parse(c.String("amount"), 2); err != nil || refund.Amount <= 0 {
					return fmt.Errorf("--amount %q is not a sum in yuan above zero, such as 19.90", c.String("amount"))
				}
			}
			if err := sandboxClient(c).RefundInPortal(c.Context, refund); err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Refunded %s as %s.\n", refund.OrderID, refund.RefundID)
			return nil
		},
	}
}
