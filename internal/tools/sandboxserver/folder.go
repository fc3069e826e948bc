package sandboxserver

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/config"
)

// The folder's files, besides the private keys.
const (
	wechatPublicFile = "wechatpay.pem"
	alipayPublicFile = "alipay.pem"
	apiV3KeyFile     = "api_v3_key"
	tokenFile        = "api_token" // the shop's, and what the sandbox's own commands show
	urlFile          = "url"       // where those commands find the sandbox
)

const configHeading = "# Written by `reconctl sandbox`, and again if its addresses change. Its keys are for the sandbox alone.\n"

func privateKeyFiles(keys *sandbox.Keys) map[string]**rsa.PrivateKey {
	return map[string]**rsa.PrivateKey{
		"merchant.pem": &keys.WeChatMerchant, "wechatpay-private.pem": &keys.WeChatPay,
		"app.pem": &keys.AlipayApp, "alipay-private.pem": &keys.Alipay,
	}
}

// LoadKeys reads a sandbox's folder, and makes it first if it is missing or empty.
func LoadKeys(dir string) (*sandbox.Keys, error) {
	if entries, _ := os.ReadDir(dir); len(entries) == 0 {
		keys, err := sandbox.NewKeys(2048)
		if err != nil {
			return nil, err
		}
		return keys, SaveKeys(dir, keys)
	}
	apiV3Key, err := readLine(dir, apiV3KeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not empty and is not a sandbox's folder; name a new one", dir)
	} else if err != nil {
		return nil, err
	}
	keys := &sandbox.Keys{APIv3Key: apiV3Key}
	for name, key := range privateKeyFiles(keys) {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if *key, err = channels.ParsePrivateKey(text); err != nil {
			return nil, fmt.Errorf("%s %w", path, err)
		}
	}
	return keys, nil
}

// SaveKeys makes a sandbox's folder from keys at hand, with a new token.
func SaveKeys(dir string, keys *sandbox.Keys) error {
	files := map[string][]byte{apiV3KeyFile: []byte(keys.APIv3Key + "\n"), tokenFile: []byte(rand.Text() + "\n")}
	for name, key := range privateKeyFiles(keys) {
		der, err := x509.MarshalPKCS8PrivateKey(*key)
		if err != nil {
			return err
		}
		files[name] = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	}
	for name, key := range map[string]*rsa.PrivateKey{wechatPublicFile: keys.WeChatPay, alipayPublicFile: keys.Alipay} {
		der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
		if err != nil {
			return err
		}
		files[name] = pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func readLine(dir, name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text)), err
}

// AccountsTOML gives the [accounts] tables for a sandbox whose keys are in dir. The paths in it start with dir.
func AccountsTOML(box *sandbox.Sandbox, dir string) string {
	var text strings.Builder
	set := func(pairs ...string) {
		for pair := range slices.Chunk(pairs, 2) {
			fmt.Fprintf(&text, "%s = %q\n", pair[0], pair[1])
		}
	}
	for _, account := range box.Accounts() {
		fmt.Fprintf(&text, "\n[accounts.%s]\n", account.Name)
		set("kind", string(account.Kind), "fee_rate", "0.6%")
		if account.Kind == sandbox.WeChat {
			c := box.WeChatConfig(account.Name)
			set("base_url", c.BaseURL, "mchid", c.MchID, "appid", c.AppID, "serial_no", c.SerialNo,
				"private_key_file", filepath.Join(dir, "merchant.pem"), "api_v3_key", c.APIv3Key,
				"public_key_id", slices.Collect(maps.Keys(c.PublicKeys))[0], "public_key_file", filepath.Join(dir, wechatPublicFile))
		} else {
			c := box.AlipayConfig(account.Name)
			set("gateway_url", c.GatewayURL, "app_id", c.AppID, "seller_id", c.SellerID,
				"private_key_file", filepath.Join(dir, "app.pem"), "alipay_public_key_file", filepath.Join(dir, alipayPublicFile))
		}
	}
	return text.String()
}

// writeConfig gives the file's text. It keeps a file that still has the right addresses, with any edits in it.
func writeConfig(box *sandbox.Sandbox, options Options, token string) ([]byte, error) {
	path := filepath.Join(options.Dir, config.DefaultFile)
	addresses := [][]byte{fmt.Appendf(nil, "listen = %q\n", options.Merchant), fmt.Appendf(nil, "base_url = %q\n", options.URL)}
	if kept, _ := os.ReadFile(path); bytes.Contains(kept, addresses[0]) && bytes.Contains(kept, addresses[1]) {
		return kept, nil
	}
	text := fmt.Appendf(nil, "%s%spublic_url = %q\napi_token = %q\n%s",
		configHeading, addresses[0], "http://"+options.Merchant, token, AccountsTOML(box, ""))
	return text, os.WriteFile(path, text, 0o600)
}
