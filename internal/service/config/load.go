package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// DefaultFile is read from the working folder when no file is named.
const DefaultFile = "reconctl.toml"

const maxFileBytes = 1 << 20

// Load reads and checks a file. Relative paths in it start at the file's own folder.
func Load(path string) (*Config, error) {
	text, err := ReadSmallFile(path)
	if err != nil {
		return nil, err
	}
	c := Default()
	c.File = path
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(c); err != nil {
		return nil, explainDecoding(path, text, err)
	}
	if err := c.checkFile(); err != nil {
		return nil, err
	}
	c.keepFormerNames()
	c.DataDir = c.Path(c.DataDir)
	for _, path := range []*string{&c.Books.Mapping, &c.Books.Inbox, &c.Accounting.Chart} {
		if *path != "" {
			*path = c.Path(*path)
		}
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	c.Limits.UserBurst = burst(c.Limits.UserBurst, c.Limits.UserRate)
	c.Limits.AddressBurst = burst(c.Limits.AddressBurst, c.Limits.AddressRate)
	return c, nil
}

// burst defaults to one second's worth.
func burst(given int, rate float64) int {
	if given > 0 {
		return given
	}
	return int(math.Ceil(rate))
}

// Path gives the place of a file that the configuration names.
func (c *Config) Path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(c.File), written)
}

// ReadSmallFile reads a configuration or a key, without the byte order mark that some editors add.
func ReadSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// explainDecoding gives the place and the key. It never quotes the lines around them, which may hold a secret.
func explainDecoding(path string, text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			all = append(all, fmt.Errorf("%s:%d: unknown key %s", path, line, strings.Join(key.Key(), ".")))
		}
		return errors.Join(all...)
	}
	fault, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		// The decoder gives no place for a bare number that a value refused: it ends the fewest lines that fail in this way.
		lines := bytes.SplitAfter(text, []byte("\n"))
		line := sort.Search(len(lines), func(n int) bool {
			again := toml.Unmarshal(bytes.Join(lines[:n], nil), Default())
			return again != nil && again.Error() == err.Error()
		})
		key, _, _ := bytes.Cut(lines[line-1], []byte("="))
		return fmt.Errorf("%s:%d: %s: %w; write it in quotes", path, line, bytes.TrimSpace(key), err)
	}
	reason := inPlainWords(strings.TrimPrefix(fault.Error(), "toml: "))
	if key := fault.Key(); len(key) > 0 {
		reason = strings.Join(key, ".") + ": " + reason
	}
	line, column := fault.Position()
	return fmt.Errorf("%s:%d:%d: %s", path, line, column, reason)
}

var wrongType = regexp.MustCompile(`^cannot decode TOML .* of type (\S+)$`)

// inPlainWords replaces the decoder's talk of Go types.
func inPlainWords(reason string) string {
	match := wrongType.FindStringSubmatch(reason)
	switch {
	case match == nil:
		return reason
	case match[1] == "int64":
		return "must be a whole number of minor units without quotes, such as 10000 for 100.00"
	case strings.HasPrefix(match[1], "int"):
		return "must be a whole number without quotes"
	case match[1] == "float64":
		return "must be a number without quotes"
	case strings.HasPrefix(match[1], "[]"):
		return `must be a list such as ["a", "b"]`
	default:
		return "must be text in quotes"
	}
}
