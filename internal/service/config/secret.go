package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const variablePrefix = "env:"

// Secret is text that must not reach a log. In the file it is the text itself, or "env:NAME".
type Secret struct {
	written *string // behind a pointer, which even %#v on an enclosing struct does not follow
}

// NewSecret takes text as it would be written in the file.
func NewSecret(written string) Secret {
	if written == "" {
		return Secret{}
	}
	return Secret{&written}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Secret) UnmarshalText(text []byte) error {
	*s = NewSecret(string(text))
	return nil
}

// Given reports whether the configuration has this secret.
func (s Secret) Given() bool { return s.written != nil }

// Reveal returns the text. It is empty if the secret is not given, or if its variable is not set.
func (s Secret) Reveal() string {
	if !s.Given() {
		return ""
	}
	if name, ok := s.variable(); ok {
		return strings.TrimSpace(os.Getenv(name)) // a variable filled from a file often keeps the line's end
	}
	return *s.written
}

// String hides the text.
func (Secret) String() string { return "[hidden]" }

func (s Secret) variable() (string, bool) { return strings.CutPrefix(*s.written, variablePrefix) }

// Check fails if the secret names a variable that is not set.
func (s Secret) Check() error {
	if s.Given() && s.Reveal() == "" {
		name, _ := s.variable()
		return fmt.Errorf("the environment variable %s is not set", name)
	}
	return nil
}

// HoldsSecrets reports whether the file has a token or key written in it, rather than the name of a variable.
func (c *Config) HoldsSecrets() bool {
	all := []Secret{c.APIToken, c.Books.URL, c.MetricsToken, c.Events.Secret, c.Events.PreviousSecret}
	for _, account := range c.Accounts {
		all = append(all, account.APIv3Key)
	}
	for _, alert := range c.Alerts {
		all = append(all, alert.URL, alert.Secret)
	}
	return slices.ContainsFunc(all, func(s Secret) bool { return s.Given() && !strings.HasPrefix(*s.written, variablePrefix) })
}
