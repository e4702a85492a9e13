package archive

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"filippo.io/age"
)

// Keys are age identities. The first encrypts, and all decrypt.
type Keys struct {
	identities []age.Identity
	recipients []age.Recipient
	ids        []string
}

// NewKey returns a key file with one new identity.
func NewKey() ([]byte, error) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // every release of the age program opens these; a post-quantum key needs 1.3
	if err != nil {
		return nil, err
	}
	return []byte(identity.String() + "\n"), nil
}

// ParseKeys reads a file as age-keygen writes it.
func ParseKeys(file []byte) (*Keys, error) {
	// The library's error can quote the key.
	malformed := errors.New("it must have age identities, such as AGE-SECRET-KEY-1..., one to a line")
	identities, err := age.ParseIdentities(bytes.NewReader(file))
	if err != nil {
		return nil, malformed
	}
	keys := &Keys{identities: identities}
	for _, identity := range identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			keys.add(identity.Recipient(), identity.Recipient().String())
		case *age.HybridIdentity:
			keys.add(identity.Recipient(), identity.Recipient().String())
		default:
			return nil, malformed
		}
	}
	return keys, nil
}

// add notes a key by a hash. The public key itself is shown nowhere, since whoever has it can write a backup that opens.
func (k *Keys) add(recipient age.Recipient, publicKey string) {
	sum := sha256.Sum256([]byte(publicKey))
	k.recipients, k.ids = append(k.recipients, recipient), append(k.ids, fmt.Sprintf("%x", sum[:8]))
}

// ID names the key that encrypts.
func (k *Keys) ID() string { return k.ids[0] }

// IDs names all keys.
func (k *Keys) IDs() []string { return slices.Clone(k.ids) }

// Has reports whether a key is among these.
func (k *Keys) Has(id string) bool { return slices.Contains(k.ids, id) }
