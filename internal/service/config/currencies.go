package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
)

// HomeCurrency is the currency of the limits under [tickets], [repair] and [brake].
const HomeCurrency = "CNY"

// CurrencyLimits are those limits for another currency, in its minor units. One that is left out is zero, so any amount needs a person.
type CurrencyLimits struct {
	ApprovalAbove        int64 `toml:"approval_above"`
	RepairMaxAmount      int64 `toml:"repair_max_amount"`
	RepairMaxDailyAmount int64 `toml:"repair_max_daily_amount"`
	BrakeMaxAmount       int64 `toml:"brake_max_amount"`
}

// LimitsByCurrency gives the limits of every currency that has any.
func (c *Config) LimitsByCurrency() map[string]CurrencyLimits {
	all := map[string]CurrencyLimits{HomeCurrency: {c.Tickets.ApprovalAbove, c.Repair.MaxAmount, c.Repair.MaxDailyAmount, c.Brake.MaxAmount}}
	maps.Copy(all, c.Currencies)
	return all
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (c *Config) checkCurrencies(add func(key string, fault error)) {
	for _, code := range slices.Sorted(maps.Keys(c.Currencies)) {
		key, limits := "currencies."+code, c.Currencies[code]
		if code == HomeCurrency {
			add(key, errors.New("the limits in CNY go under [tickets], [repair] and [brake]"))
		} else if !currencyCode.MatchString(code) {
			add(key, errors.New("must be a currency's code in capitals, such as USD"))
		}
		add(key+".approval_above", notNegative(limits.ApprovalAbove))
		add(key+".repair_max_amount", notNegative(limits.RepairMaxAmount))
		add(key+".repair_max_daily_amount", notNegative(limits.RepairMaxDailyAmount))
		add(key+".brake_max_amount", notNegative(limits.BrakeMaxAmount))
	}
}
