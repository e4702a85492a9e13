// Chandler turns Helm charts into managed services behind the Kubernetes API.
package main

import (
	"os"

	"github.com/chandler-io/chandler/internal/cli"
)

func main() { os.Exit(cli.Main()) }
