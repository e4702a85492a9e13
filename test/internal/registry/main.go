// Registry is an image registry in memory, for a test to run in a pod. It serves plain HTTP on port 5000,
// and HTTPS on port 5443 with the certificate and key in /tls.
package main

import (
	"log"
	"net/http"

	"github.com/google/go-containerregistry/pkg/registry"
)

func main() {
	handler := registry.New()
	go func() { log.Fatal(http.ListenAndServeTLS(":5443", "/tls/tls.crt", "/tls/tls.key", handler)) }()
	log.Println("listening")
	log.Fatal(http.ListenAndServe(":5000", handler))
}
