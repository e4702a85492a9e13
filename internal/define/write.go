package define

import (
	"bytes"
	"io"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// write prints objects, without their status, as YAML documents: all of them, or none.
func write(out io.Writer, objects []any) error {
	docs := make([][]byte, len(objects))
	for i, object := range objects {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		delete(content, "status")
		if docs[i], err = yaml.Marshal(content); err != nil {
			return err
		}
	}
	_, err := out.Write(bytes.Join(docs, []byte("---\n")))
	return err
}
