// Package released checks that what the last release's manual shows still works: its Go programs, commands, flags,
// configuration and mapping files, output fields and HTTP API.
//
// scripts/take-release copies them into testdata/release, so the tests need no history. testdata/names is written by hand,
// because the manual gives those Go names in prose. breaks.txt lists what has been broken on purpose.
package released
