package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/tools/sandboxserver"
)

func init() { commands = append(commands, sandboxCommand) }

func sandboxCommand() *cli.Command {
	return &cli.Command{
		Name:  "sandbox",
		Usage: "run a local WeChat Pay and Alipay to try the service against",
		Description: `It speaks both wire protocols, keeps its books in memory, and prints and writes a
configuration for "reconctl serve". "reconctl sandbox faults --help" lists the faults.

Examples:
  reconctl sandbox
  reconctl serve --config reconctl-sandbox/reconctl.toml
  reconctl sandbox pay ORDER_0001
  reconctl sandbox --fault notice-lost=30% --fault answer-lost=10%`,
		Flags: []cli.Flag{
			sandboxDirFlag(),
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:9001", Usage: "serve both channels at this `ADDRESS`"},
			&cli.StringFlag{Name: "url", Usage: "the `URL` at which others reach the sandbox, if not its address"},
			&cli.StringFlag{Name: "merchant", Value: "127.0.0.1:8080", Usage: "the `ADDRESS` of the service"},
			&cli.StringSliceFlag{Name: "fault", Usage: "inject a fault, as `NAME[=SHARE%]`"},
			sandboxDelayFlag(),
			&cli.BoolFlag{Name: "early-bills", Usage: "issue a day's bill at any time, not from 09:00 on the next day"},
		},
		Subcommands: []*cli.Command{sandboxPayCommand(), sandboxFaultsCommand(), sandboxFinishRefundCommand(), sandboxPortalRefundCommand(), sandboxBooksCommand()},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return showHelp(c)
			}
			faults, err := sandboxserver.ParseFaults(c.StringSlice("fault"), c.Duration("delay"))
			if err != nil {
				return err
			}
			return sandboxserver.Run(c.Context, sandboxserver.Options{
				Dir: c.String("dir"), Listen: c.String("listen"), URL: c.String("url"), Merchant: c.String("merchant"),
				Faults: faults, EarlyBills: c.Bool("early-bills"),
			}, c.App.Writer)
		},
	}
}

func sandboxDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "dir", Value: sandboxserver.DefaultDir, Usage: "the sandbox's `FOLDER` of keys and configuration"}
}

func sandboxDelayFlag() cli.Flag {
	return &cli.DurationFlag{Name: "delay", Value: 30 * time.Second, Usage: "the `WAIT` of a slow reply or a late notice"}
}

// sandboxClient takes --dir from either side of the subcommand's name.
func sandboxClient(c *cli.Context) sandboxserver.Client {
	if !c.IsSet("dir") {
		c = c.Lineage()[1]
	}
	return sandboxserver.Client{Dir: c.String("dir")}
}

func sandboxPayCommand() *cli.Command {
	return &cli.Command{
		Name:      "pay",
		Usage:     "pay an order as its buyer",
		ArgsUsage: "ORDER_ID",
		Description: `Examples:
  reconctl sandbox pay ORDER_0001
  reconctl sandbox pay ORDER_0001 --account wechat --force               # though it is closed or paid
  reconctl sandbox pay ORDER_0002 --account alipay --force --amount 0.01 # the wrong amount`,
		Flags: []cli.Flag{
			sandboxDirFlag(),
			&cli.StringFlag{Name: "account", Usage: "`wechat` or alipay; by default the first that would take the payment"},
			&cli.BoolFlag{Name: "force", Usage: "take the money even if the order is closed, paid or was never started"},
			&cli.StringFlag{Name: "amount", Usage: "with --force, take this many `YUAN`"},
		},
		Action: func(c *cli.Context) (err error) {
			payment := sandboxserver.Payment{Account: c.String("account"), Force: c.Bool("force")}
			if payment.OrderID, err = onlyArgument(c); err != nil {
				return err
			}
			if payment.Force && payment.Account == "" || c.IsSet("amount") && !payment.Force {
				return usageError(c, errors.New("--amount needs --force, and --force needs --account"), false)
			}
			if c.IsSet("amount") {
				if payment.Amount, err = money.Parse(c.String("amount"), 2); err != nil || payment.Amount <= 0 {
					return fmt.Errorf("--amount %q is not a sum in yuan above zero, such as 19.90", c.String("amount"))
				}
			}
			capture, err := sandboxClient(c).Pay(c.Context, payment)
			if err != nil {
				return fmt.Errorf("pay %s: %w", payment.OrderID, err)
			}
			fmt.Fprintf(c.App.Writer, "Paid %s %s for %s through %s, in transaction %s.\n",
				money.Format(capture.Amount, capture.Currency), capture.Currency, capture.OrderID, capture.Account, capture.TransactionID)
			return nil
		},
	}
}

func sandboxFaultsCommand() *cli.Command {
	return &cli.Command{
		Name:      "faults",
		Usage:     "replace the running sandbox's faults",
		ArgsUsage: "NAME[=SHARE%]... | none",
		Description: `Of notices:  notice-lost, notice-late, notice-repeated, notice-probe (signed wrongly once)
Of calls:    slow, error, rate-limit, request-lost, answer-lost, probe (signed wrongly)
Of refunds:  refund-hangs, refund-abnormal, refund-fails, low-balance
Of bills:    bill-late

Examples:
  reconctl sandbox faults notice-late --delay 2m
  reconctl sandbox faults answer-lost=20% notice-repeated=50%
  reconctl sandbox faults none`,
		Flags: []cli.Flag{sandboxDirFlag(), sandboxDelayFlag()},
		Action: func(c *cli.Context) error {
			if !c.Args().Present() {
				return usageError(c, errors.New("name the faults, or say none"), false)
			}
			faults, err := sandboxserver.ParseFaults(c.Args().Slice(), c.Duration("delay"))
			if err != nil {
				return err
			}
			if err := sandboxClient(c).SetFaults(c.Context, faults); err != nil {
				return err
			}
			fmt.Fprintln(c.App.Writer, "Faults:", faults)
			return nil
		},
	}
}

func sandboxBooksCommand() *cli.Command {
	return &cli.Command{
		Name:  "books",
		Usage: "print every capture and refund as JSON, in fen",
		Description: `Examples:
  reconctl sandbox books`,
		Flags:  []cli.Flag{sandboxDirFlag()},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			books, err := sandboxClient(c).Books(c.Context)
			if err != nil {
				return err
			}
			encoder := json.NewEncoder(c.App.Writer)
			encoder.SetIndent("", "  ")
			return encoder.Encode(books)
		},
	}
}
