package gateways

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/service/config"
)

const accountsFile = `public_url = "https://pay.example.com"
[accounts.purse]
kind = "wallet"
[accounts.wx]
kind = "wechat"
mchid = "1900000001"
appid = "wx0000000000000001"
serial_no = "0A1B"
private_key_file = "own.key"
certificate_file = "own.crt"
api_v3_key = "hunter2-hunter2-hunter2-hunter2-"
public_key_id = "PUB_KEY_ID_1"
public_key_file = "channel.pub"
public_key_files = { PUB_KEY_ID_2 = "./channel.pub" }
platform_certificate_files = ["channel.crt"]
[accounts.ali]
kind = "alipay"
app_id = "2021000000000001"
seller_id = "2088000000000000"
private_key_file = 'own.key'
alipay_public_key_file = 'channel.pub'
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v\nwant an error with %q and no secret", err, text)
	}
}

func loadIn(t *testing.T, dir, text string) (*config.Config, error) {
	t.Helper()
	path := filepath.Join(dir, "c.toml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return config.Load(path)
}

var expiry = time.Date(2031, 1, 2, 0, 0, 0, 0, time.UTC)

// writeKeys writes name.key, name.pub and name.crt.
func writeKeys(t *testing.T, dir, name string, serial int64) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, minKeyBits)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: expiry}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	for extension, block := range map[string]*pem.Block{
		".key": {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)},
		".pub": {Type: "RSA PUBLIC KEY", Bytes: x509.MarshalPKCS1PublicKey(&key.PublicKey)},
		".crt": {Type: "CERTIFICATE", Bytes: certificate},
	} {
		must(t, os.WriteFile(filepath.Join(dir, name+extension), pem.EncodeToMemory(block), 0o600))
	}
}

func TestGateways(t *testing.T) {
	dir := t.TempDir()
	writeKeys(t, dir, "own", 0x0A1B)
	writeKeys(t, dir, "channel", 0x0C2D)

	t.Run("are built for the channels' accounts", func(t *testing.T) {
		c, err := loadIn(t, dir, accountsFile)
		must(t, err)
		gateways, err := Open(c, time.Now)
		must(t, err)
		if names := slices.Sorted(maps.Keys(gateways)); !slices.Equal(names, []string{"ali", "wx"}) {
			t.Errorf("got %v", names)
		}
		reader := &keyReader{config: c}
		ids := slices.Sorted(maps.Keys(reader.weChat(c.Accounts["wx"]).PublicKeys))
		if !slices.Equal(ids, []string{"0C2D", "PUB_KEY_ID_1", "PUB_KEY_ID_2"}) {
			t.Errorf("WeChat Pay's keys: got %v", ids)
		}
		if last := reader.files[len(reader.files)-1]; !last.Expires.Equal(expiry) {
			t.Errorf("got %+v", last)
		}
	})
	t.Run("name the account and the key at fault", func(t *testing.T) {
		for _, test := range []struct{ from, to, want string }{
			{`"own.key"`, `"lost.key"`, "accounts.wx.private_key_file: open " + filepath.Join(dir, "lost.key")},
			{`'own.key'`, `'own.pub'`, "accounts.ali.private_key_file: " + filepath.Join(dir, "own.pub") + " holds a public key"},
			{`'own.key'`, `'-----BEGIN hunter2'`, "accounts.ali.private_key_file: must name a file"},
			{`'channel.pub'`, `'own.pub'`, "holds your own public key"},
			{`"channel.pub"`, `"c.toml"`, "accounts.wx.public_key_file:"},
			{`"channel.crt"`, `"own.crt"`, "holds your own public key"},
			{`"channel.crt"`, `"channel.pub"`, "is not an RSA certificate"},
			{`"own.crt"`, `"channel.crt"`, "is not the certificate of private_key_file"},
			{`"0A1B"`, `"0C2D"`, "accounts.wx.serial_no: is 0C2D, but the certificate's is 0A1B"},
			{`hunter2-"`, `"`, "accounts.wx.api_v3_key: has 24 characters"},
			{`'channel.pub'`, `'channel.crt'`, "so the application is in certificate mode"},
			{`alipay_public_key_file = 'channel.pub'`, "app_cert_file = 'own.crt'\nalipay_cert_file = 'channel.pub'\nalipay_root_cert_file = 'channel.crt'", "accounts.ali.alipay_cert_file:"},
			{`public_url`, `#`, "public_url: is missing"},
		} {
			c, err := loadIn(t, dir, strings.Replace(accountsFile, test.from, test.to, 1))
			must(t, err)
			_, err = Open(c, time.Now)
			wantError(t, err, test.want)
		}
	})
}
