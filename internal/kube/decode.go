package kube

import (
	"encoding/json"

	"k8s.io/client-go/rest"
)

// DecodeJSON reads an answer into a type that no scheme knows.
func DecodeJSON(result rest.Result, into any) error {
	// Unlike Raw, Error returns the server's own message.
	if err := result.Error(); err != nil {
		return err
	}
	raw, _ := result.Raw()
	return json.Unmarshal(raw, into)
}
