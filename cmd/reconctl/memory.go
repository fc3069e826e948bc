package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// leastMemory is about what the program and its buffers need, however few rows they hold.
const leastMemory = 96 << 20

// parseSize reads a size such as 512MiB, 1.5G or 800MB.
func parseSize(text string) (int64, error) {
	units := map[string]int64{
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "kb": 1e3, "mb": 1e6, "gb": 1e9, "b": 1,
	}
	number := strings.TrimRight(strings.ToLower(text), "kmgib")
	unit := units[strings.ToLower(text)[len(number):]]
	hundredths, err := money.Parse(strings.TrimSpace(number), 2)
	if err != nil || unit == 0 || hundredths <= 0 || hundredths > 1<<62/unit {
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
	}
	return max(1, hundredths*unit/100), nil
}

// limitMemory keeps this process within a resident size, and gives the share of it that the engine may fill with rows.
// The rest is for the program itself, the readers' buffers, the partitions being matched and the findings.
func limitMemory(resident int64) (rows int64) {
	const program = 40 << 20 // its code and what the runtime does not count
	debug.SetMemoryLimit((max(resident, leastMemory) - program) * 9 / 10)
	return max(1<<20, (resident-leastMemory)*6/10)
}
