//go:build !windows

package reports

func systemLocale() string { return "" }
