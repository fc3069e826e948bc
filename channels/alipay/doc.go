// Package alipay speaks Alipay's gateway.do protocol (RSA2, public-key mode) for a domestic merchant,
// and reads its bills.
package alipay
