package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// LinkParameter is the query parameter that holds the secret of a sign-in link.
const LinkParameter = "key"

// Link returns a sign-in link to the given page, and its secret. With a file it writes the link there,
// and keeps one that the file already has for this page, so that a restart signs nobody out.
func Link(page, file string) (link, secret string, err error) {
	start := page + "?" + LinkParameter + "="
	secret = rand.Text()
	if file == "" {
		return start + secret, secret, nil
	}
	if info, err := os.Lstat(file); err == nil && info.Mode() == 0o600 {
		old, _ := os.ReadFile(file) // one that cannot be read is replaced
		if kept, ok := strings.CutPrefix(strings.TrimSpace(string(old)), start); ok && len(kept) == len(secret) {
			secret = kept
		}
	} else if err == nil && !info.Mode().IsRegular() {
		return "", "", fmt.Errorf("%s is not a regular file", file)
	}
	return start + secret, secret, writePrivate(file, start+secret+"\n")
}

// writePrivate replaces a file in one step with one that only its owner can read.
func writePrivate(path, content string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".console-url-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
