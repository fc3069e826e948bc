package config

// Accounting is what the month's reports and vouchers need.
type Accounting struct {
	Company string `toml:"company"` // heads the workbook
	Chart   string `toml:"chart"`   // the path of the vouchers' chart of accounts
}
