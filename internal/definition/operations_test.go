package definition

import (
	"strings"
	"testing"
)

func TestOperationsAreValidated(t *testing.T) {
	for operations, want := range map[string]string{
		"restart: {stamp: a.b}, rotate: {stamp: a.c}, pause: {values: {image: {tag: x}}}, backup: {dump: [a], restore: [b]}": "",

		"rotate: {stamp: a..b}":                          "spec.operations.rotate.stamp: Invalid value: \"a..b\": must be a path",
		"rotate: {stamp: image}":                         "overlaps a value of spec.release.values",
		"restart: {stamp: image.tag.at}":                 "overlaps a value of spec.release.values",
		"restart: {stamp: a}, rotate: {stamp: a}":        "each restart would rotate",
		"restart: {stamp: a.b}, pause: {values: {a: 1}}": "overlaps a value of spec.operations.pause.values",
		"pause: {values: {}}":                            "spec.operations.pause.values: Invalid value: must be an object",
		"pause: {values: [a]}":                           "spec.operations.pause.values: Invalid value: must be an object",
		"backup: {dump: [a], restore: ['']}":             "spec.operations.backup.restore: Required",
		"backup: {restore: [a]}":                         "spec.operations.backup.dump: Required",
	} {
		_, errs := Compile(patched(t, "{spec: {release: {values: {image: {tag: fixed}}}, operations: {"+operations+"}}}"), Platform{})
		if (want == "") != (len(errs) == 0) || (want != "" && !strings.Contains(errs.ToAggregate().Error(), want)) {
			t.Errorf("%s: got %v, want %q", operations, errs, want)
		}
	}
}
