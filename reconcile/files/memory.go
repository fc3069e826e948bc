package files

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// LeastMemory is about what the program and its buffers need, however few rows they hold.
const LeastMemory = 96 << 20

// ParseSize reads a size such as 512MiB, 1.5G or 800MB.
func ParseSize(text string) (int64, error) {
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

// LimitMemory keeps this process within a resident size, and gives the share of it that the engine may fill with rows.
// The rest is for the program itself, the readers' buffers, the partitions being matched and the findings.
func LimitMemory(resident int64) (rows int64) {
	const program = 40 << 20 // its code and what the runtime does not count
	debug.SetMemoryLimit((max(resident, LeastMemory) - program) * 9 / 10)
	return max(1<<20, (resident-LeastMemory)*6/10)
}
