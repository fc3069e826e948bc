package reports

import "golang.org/x/sys/windows"

// systemLocale gives the user's display language, since Windows sets no LANG.
func systemLocale() string {
	if names, err := windows.GetUserPreferredUILanguages(windows.MUI_LANGUAGE_NAME); err == nil && len(names) > 0 {
		return names[0]
	}
	return ""
}
