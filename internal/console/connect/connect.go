// Package connect says how to reach an application: its addresses, its credentials, and commands to paste.
package connect

import (
	"encoding/base64"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/chandler-io/chandler/internal/credentials"
)

// Entry is a value to copy.
type Entry struct {
	Label, Value string
	IsURL        bool
}

// Secret is the values of an exposed Secret.
type Secret struct {
	Name    string
	Entries []Entry
}

// Endpoints returns the addresses of the exposed Services and Ingresses. Details may be nil.
func Endpoints(details *credentials.Details) (entries []Entry) {
	if details == nil {
		return nil
	}
	for _, service := range details.Services {
		for i, host := range append([]string{service.Host}, service.External...) {
			label := service.Name
			if i > 0 {
				label += " (external)"
			}
			if len(service.Ports) == 0 {
				entries = append(entries, Entry{Label: label, Value: host})
			}
			for _, port := range service.Ports {
				e := Entry{Label: label, Value: net.JoinHostPort(host, strconv.Itoa(int(port.Port)))}
				if len(service.Ports) > 1 {
					e.Label += " · " + port.Name
				}
				entries = append(entries, e)
			}
		}
	}
	for _, ingress := range details.Ingresses {
		for _, address := range ingress.URLs {
			entries = append(entries, Entry{Label: ingress.Name, Value: address, IsURL: true})
		}
	}
	return entries
}

// Secrets returns the exposed Secrets. Details may be nil.
func Secrets(details *credentials.Details) (secrets []Secret) {
	if details == nil {
		return nil
	}
	for _, found := range details.Secrets {
		s := Secret{Name: found.Name}
		for _, key := range slices.Sorted(maps.Keys(found.Data)) {
			if value := found.Data[key]; strings.Contains(value, "\r") { // a page would turn it into a line feed
				found.BinaryData[key] = []byte(value)
			} else {
				s.Entries = append(s.Entries, Entry{Label: key, Value: value})
			}
		}
		for _, key := range slices.Sorted(maps.Keys(found.BinaryData)) {
			s.Entries = append(s.Entries, Entry{Label: key + " (base64)", Value: base64.StdEncoding.EncodeToString(found.BinaryData[key])})
		}
		secrets = append(secrets, s)
	}
	return secrets
}
