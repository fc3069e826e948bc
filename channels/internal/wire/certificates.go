package wire

import (
	"crypto/md5"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"strings"
)

// WeChatSerial is a certificate's serial number as WeChat Pay writes it.
func WeChatSerial(certificate *x509.Certificate) string {
	return fmt.Sprintf("%X", certificate.SerialNumber.Bytes())
}

// AlipaySN is the name by which Alipay knows a certificate.
func AlipaySN(certificate *x509.Certificate) string {
	sum := md5.Sum([]byte(certificate.Issuer.String() + certificate.SerialNumber.String()))
	return hex.EncodeToString(sum[:])
}

// AlipayRootSN names a bundle of roots by those of them that are signed with RSA.
func AlipayRootSN(roots []*x509.Certificate) string {
	var names []string
	for _, root := range roots {
		if strings.Contains(root.SignatureAlgorithm.String(), "RSA") {
			names = append(names, AlipaySN(root))
		}
	}
	return strings.Join(names, "_")
}
