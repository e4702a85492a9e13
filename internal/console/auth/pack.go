package auth

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"io"
	"strings"
)

// The formats of a session's token.
const (
	// formatPlain is the token as it came.
	formatPlain = 1
	// formatPacked is a JWT's three parts, decoded from base64, joined by zero bytes, and deflated.
	formatPacked = 2
)

// packAbove is the length up to which a plain token leaves a response's headers well below 4 KiB, the
// most that nginx takes by default.
const packAbove = 2 << 10

// pack returns a token in the format that suits it. A long JWT is mostly a list of groups, which
// compresses well once it is out of base64.
func pack(token string) (format byte, data []byte) {
	if len(token) > packAbove {
		packed := deflateJWT(token)
		if inflateJWT(packed) == token && len(packed) < len(token) {
			return formatPacked, packed
		}
	}
	return formatPlain, []byte(token)
}

// deflateJWT compresses a JWT. For any other token the result is lossy, so the caller must check that it unpacks.
func deflateJWT(token string) []byte {
	var parts [][]byte
	for part := range strings.SplitSeq(token, ".") {
		decoded, err := base64.RawURLEncoding.DecodeString(part)
		if err != nil {
			return nil
		}
		parts = append(parts, decoded)
	}
	var packed bytes.Buffer
	writer, _ := flate.NewWriter(&packed, flate.BestCompression) // fails only for an unknown level
	_, _ = writer.Write(bytes.Join(parts, []byte{0}))            // a Buffer takes everything
	_ = writer.Close()
	return packed.Bytes()
}

// unpack returns the token, and whether it could read it.
func unpack(format byte, data []byte) (string, bool) {
	switch format {
	case formatPlain:
		return string(data), true
	case formatPacked:
		token := inflateJWT(data)
		return token, token != ""
	}
	return "", false
}

func inflateJWT(data []byte) string {
	joined, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), MaxToken))
	if err != nil {
		return ""
	}
	var parts []string
	for _, part := range bytes.SplitN(joined, []byte{0}, 3) { // only the last, the signature, can hold a zero
		parts = append(parts, base64.RawURLEncoding.EncodeToString(part))
	}
	return strings.Join(parts, ".")
}
