package storage

import (
	"bytes"
	"io"
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// eventObject is the object of a watch event. All who are sent it share each of its encodings.
type eventObject struct {
	rendering *rendering
	encodings sync.Map // runtime.Identifier to *encoding
}

type encoding struct {
	once  sync.Once
	bytes bytes.Buffer
	err   error
}

var _ runtime.CacheableObject = (*eventObject)(nil)

// eventObject returns the rendering's event object, which lives only while some watcher holds it.
func (r *rendering) eventObject() *eventObject {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.event.Value()
	if o == nil {
		o = &eventObject{rendering: r}
		r.event = weak.Make(o)
	}
	return o
}

func (o *eventObject) CacheEncode(id runtime.Identifier, encode func(runtime.Object, io.Writer) error, w io.Writer) error {
	entry, known := o.encodings.Load(id)
	if !known {
		entry, _ = o.encodings.LoadOrStore(id, &encoding{})
	}
	e := entry.(*encoding)
	e.once.Do(func() { e.err = encode(o.GetObject(), &e.bytes) })
	if e.err != nil {
		return e.err
	}
	_, err := w.Write(e.bytes.Bytes())
	return err
}

func (o *eventObject) GetObject() runtime.Object {
	app := &unstructured.Unstructured{}
	_ = o.rendering.decode(app) // it was encoded from the same type
	return app
}

func (o *eventObject) DeepCopyObject() runtime.Object { return o.GetObject() }

func (o *eventObject) GetObjectKind() schema.ObjectKind {
	return o.rendering.view.New().GetObjectKind()
}
