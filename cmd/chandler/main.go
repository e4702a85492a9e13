// Chandler turns Helm charts into managed services behind the Kubernetes API.
package main

import (
	"os"
	_ "time/tzdata" // CEL rules may name a time zone, and the image has no database of them

	"github.com/chandler-io/chandler/internal/cli"
)

func main() { os.Exit(cli.Main()) }
