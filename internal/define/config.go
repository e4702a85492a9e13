package define

import (
	"fmt"
	"io"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Config prints the definitions that a config file stands for. The path "-" is standard input.
func Config(path string, out io.Writer) error {
	docs, err := manifest.ReadFile(path)
	if err != nil {
		return err
	}
	defs, err := definition.FromConfig(docs)
	if err != nil {
		return err
	}
	if len(defs) == 0 {
		return fmt.Errorf("%s: lists no kind under resources", path)
	}
	objects := make([]any, len(defs))
	for i, def := range defs {
		objects[i] = def
	}
	return write(out, objects)
}
