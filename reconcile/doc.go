// Package reconcile matches a merchant's books against the channels' statements and the stock flow.
//
// It takes Arrow record batches and knows no file format. Fill a builder such as [OrderBatch], give its records
// to an [Engine], and read the [Result]: findings, what waits, and a bridge that accounts for every minor unit.
// The same input gives the same result whatever the order of rows, the number of cores or the memory limit.
//
// Amounts are integers in a currency's minor unit. Times in rows are Unix seconds, and zero means none.
package reconcile
