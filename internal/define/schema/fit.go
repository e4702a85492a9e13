package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
)

// detail says how much of a shape is written out.
type detail struct {
	// brief cuts each description to its first sentence.
	brief bool
	// descriptionDepth is the last level that has descriptions. The keys of spec are level 1.
	descriptionDepth int
	// structureDepth is the level whose objects and lists are left open.
	structureDepth int
}

const unlimited = math.MaxInt

// details lists the forms of a schema from the fullest to the smallest. Checks outlast descriptions.
func details() []detail {
	list := []detail{{false, unlimited, unlimited}, {true, unlimited, unlimited}}
	for depth := 5; depth >= 1; depth-- {
		list = append(list, detail{true, depth, unlimited})
	}
	for _, depth := range []int{12, 8, 6, 5, 4, 3, 2, 1} {
		list = append(list, detail{true, 1, depth})
	}
	return append(list, detail{true, 0, 1})
}

// fit writes the fullest schema that stays within maxSize.
func fit(root *shape, maxSize int) (Result, error) {
	for _, d := range details() {
		e := &emitter{detail: d}
		schema := e.emit(root, place{merged: true})
		text, err := json.Marshal(schema)
		if err != nil {
			return Result{}, err
		}
		if maxSize == 0 || QuotedSize(text) <= maxSize {
			return Result{Schema: schema, Notes: append(e.notes, d.losses()...)}, nil
		}
	}
	return Result{}, fmt.Errorf("the schema does not fit in %d KiB even with only its top level; offer fewer values with --expose", maxSize>>10)
}

// QuotedSize returns the length of text as a JSON string.
func QuotedSize(text []byte) int {
	quoted, _ := json.Marshal(string(text)) // every string can be written
	return len(quoted)
}

func (d detail) losses() []Note {
	var lost []string
	if d.brief {
		lost = append(lost, "all but the first sentence of each description")
	}
	if d.descriptionDepth != unlimited {
		lost = append(lost, fmt.Sprintf("descriptions below level %d", d.descriptionDepth))
	}
	if d.structureDepth != unlimited {
		lost = append(lost, fmt.Sprintf("checks below level %d, where values are open", d.structureDepth))
	}
	if lost == nil {
		return nil
	}
	return []Note{{Level: LeftOut, Text: strings.Join(lost, "; ") + ". With them the definition would be too large for kubectl apply; --expose makes room"}}
}
