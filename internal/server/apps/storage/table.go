package storage

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
)

// table makes the rows of kubectl's tables ahead of time. A date shows as an age, which changes, so it
// is kept as it stands in the object and worked out when the row is written.
type table struct {
	mu        sync.Mutex // a convertor keeps state while it evaluates a path
	convertor rest.TableConvertor
	// isDate is by cell, the first being the name.
	isDate []bool
}

func newTable(columns []apiextensionsv1.CustomResourceColumnDefinition) *table {
	t := &table{isDate: make([]bool, 1+len(columns))}
	columns = slices.Clone(columns)
	for i := range columns {
		if columns[i].Type == "date" {
			t.isDate[1+i], columns[i].Type = true, "string"
		}
	}
	t.convertor, _ = tableconvertor.New(columns) // a definition whose paths do not parse is refused
	return t
}

func (t *table) cells(app runtime.Object) ([]json.RawMessage, error) {
	t.mu.Lock()
	converted, err := t.convertor.ConvertToTable(context.Background(), app, &metav1.TableOptions{NoHeaders: true})
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	cells := make([]json.RawMessage, len(converted.Rows[0].Cells))
	for i, cell := range converted.Rows[0].Cells {
		if cells[i], err = json.Marshal(cell); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (t *table) appendRow(b []byte, r *rendering, include metav1.IncludeObjectPolicy) []byte {
	b = append(b, `{"cells":[`...)
	for i, cell := range r.cells {
		if i > 0 {
			b = append(b, ',')
		}
		if t.isDate[i] && cell[0] == '"' {
			b = strconv.AppendQuote(b, age(string(cell[1:len(cell)-1])))
		} else {
			b = append(b, cell...)
		}
	}
	b = append(b, `],"object":`...)
	switch include {
	case metav1.IncludeNone:
		b = append(b, "null"...)
	case metav1.IncludeObject:
		b = append(b, r.json...)
	default:
		b = append(b, `{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":`...)
		b = append(append(b, r.metadata...), '}')
	}
	return append(b, '}')
}

func age(date string) string {
	var at metav1.Time
	if at.UnmarshalQueryParameter(date) != nil {
		return "<invalid>"
	}
	return metatable.ConvertToHumanReadableDateType(at)
}
