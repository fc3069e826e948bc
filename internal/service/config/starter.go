package config

import (
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"os"
	"strings"
)

//go:embed starter.toml
var starter string

// WriteStarter writes a commented configuration with fresh secrets, for its owner's eyes only. If the file exists it is left
// alone, and the error is fs.ErrExist.
func WriteStarter(path string) error {
	eventKey := make([]byte, 32)
	rand.Read(eventKey)
	text := strings.NewReplacer("{token}", rand.Text(), "{metrics_token}", rand.Text(), "{event_key}", base64.StdEncoding.EncodeToString(eventKey)).Replace(starter)

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
