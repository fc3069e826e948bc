package config

import "net"

// BrowserURL is where a person reaches the server: its public URL, or else the address that it listens on.
func (c *Config) BrowserURL() string {
	if c.PublicURL != "" {
		return c.PublicURL
	}
	host, port, _ := net.SplitHostPort(c.Listen) // it was checked on loading
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}
