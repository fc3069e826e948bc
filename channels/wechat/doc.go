// Package wechat speaks WeChat Pay's API v3 for a mainland direct merchant, and reads its bills.
package wechat
