package define

import (
	"bytes"
	"io"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"
)

// write prints objects, without their status, as YAML documents: all of them, or none. It does not go by way of
// JSON text, which a YAML parser refuses for some characters.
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
