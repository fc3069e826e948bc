// Package beijing holds the time zone of the Chinese channels' days and bills.
package beijing

import "time"

// Zone is fixed, so that it needs no zone database.
var Zone = time.FixedZone("Asia/Shanghai", 8*60*60)
