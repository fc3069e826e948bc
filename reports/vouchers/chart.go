package vouchers

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// Chart says which of the ledger's accounts plays each role.
type Chart struct {
	TaxRate     string                     `toml:"tax_rate" json:"tax_rate,omitempty"` // such as 13%; with none, no tax is split off
	Currency    string                     `toml:"currency" json:"currency,omitempty"` // the ledger's own; CNY if empty
	VoucherWord string                     `toml:"voucher_word" json:"voucher_word,omitempty"`
	PreparedBy  string                     `toml:"prepared_by" json:"prepared_by,omitempty"`
	Roles       map[Role]Ledger            `toml:"roles" json:"roles"`
	Accounts    map[string]map[Role]Ledger `toml:"accounts" json:"accounts,omitempty"` // in place of Roles, for a reconctl account
}

// Ledger is one account of the ledger.
type Ledger struct {
	Code string `toml:"code" json:"code"`
	Name string `toml:"name" json:"name"`
}

//go:embed charts/*.toml
var charts embed.FS

// StarterChart gives the text of a chart to start from: "enterprise" for 企业会计准则, or "small" for 小企业会计准则.
func StarterChart(standard string) ([]byte, error) {
	content, err := charts.ReadFile("charts/" + standard + ".toml")
	if err != nil {
		return nil, fmt.Errorf("there is no chart %q; choose enterprise (企业会计准则) or small (小企业会计准则)", standard)
	}
	return content, nil
}

// defaultChart has the codes of 企业会计准则, and no tax rate.
func defaultChart(language text.Language) *Chart {
	content, _ := StarterChart("enterprise") // a test reads both
	chart, _ := parseChart(content)
	for role, ledger := range chart.Roles {
		if language != text.Chinese {
			chart.Roles[role] = Ledger{ledger.Code, text.VoucherRoles.In(language, string(role))}
		}
	}
	return chart
}

// LoadChart reads a chart's file. It gives nil for an empty path.
func LoadChart(path string) (*Chart, error) {
	if path == "" {
		return nil, nil
	}
	const limit = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; reconctl chart prints one to start from", err)
	}
	defer file.Close() //nolint:errcheck // only read
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	} else if len(content) > limit {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the chart", path)
	}
	chart, err := parseChart(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return chart, nil
}

func parseChart(content []byte) (*Chart, error) {
	if !utf8.Valid(content) { // as Notepad saves it on a Chinese system
		content, _ = simplifiedchinese.GB18030.NewDecoder().Bytes(content)
	}
	var chart Chart
	err := toml.NewDecoder(strings.NewReader(strings.TrimPrefix(string(content), "\ufeff"))).DisallowUnknownFields().Decode(&chart)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("line %d: %s is not a key of a chart; reconctl chart prints them all", line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf(`line %d: %w; a chart is TOML, with quotes around each code and rate, as in code = "1012"`, line, err)
	} else if err != nil {
		return nil, err
	}
	if _, err := chart.rate(); err != nil {
		return nil, err
	}
	if _, known := money.Digits(chart.Currency); chart.Currency != "" && !known {
		return nil, fmt.Errorf("currency: %q is not a currency's code, such as CNY", chart.Currency)
	}
	for _, table := range append(slices.Collect(maps.Values(chart.Accounts)), chart.Roles) {
		for _, role := range slices.Sorted(maps.Keys(table)) {
			if !slices.Contains(roles, role) {
				return nil, fmt.Errorf("%s is not a role; the roles are %v", role, roles)
			}
		}
	}
	return &chart, nil
}

func (c *Chart) rate() (reconcile.Rate, error) {
	if c.TaxRate == "" {
		return 0, nil
	}
	rate, err := reconcile.ParseRate(c.TaxRate)
	if err != nil {
		return 0, fmt.Errorf("tax_rate: %w", err)
	}
	return rate, nil
}

func (c *Chart) ledger(role Role, account string) (Ledger, error) {
	ledger, own := c.Accounts[account][role]
	if !own {
		ledger = c.Roles[role]
	}
	if ledger.Code = strings.TrimSpace(ledger.Code); ledger.Code == "" {
		return ledger, fmt.Errorf(`the chart gives the role %s no code, and %s needs it; add %[1]s = { code = "…", name = "…" } under [roles]`, role, account)
	}
	return ledger, nil
}
