// Package archive is the form that a backup has in a store. It talks to no cluster.
//
// A backup is two files, NAMESPACE/NAMESPACE-UID/KIND.NAME.TIME.UID with two endings:
//
//	.zst.age   the dump, compressed with zstd and then encrypted with age
//	.json.age  its description, encrypted with age
//
// The description is written last and removed first, so a backup exists exactly while its description does.
package archive

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	dumpSuffix        = ".zst.age"
	descriptionSuffix = ".json.age"
)

var pathPattern = regexp.MustCompile(`^[-a-z0-9]{1,63}/[-a-f0-9]{1,36}/[a-z0-9][-.a-zA-Z0-9]{0,200}$`)

// Path is the name of a backup's files, without their endings.
type Path string

// Folder returns the folder of a namespace. With the UID in it, a later namespace of the same name gets another.
func Folder(namespace string, uid types.UID) string { return namespace + "/" + string(uid) }

// NewPath returns a path that no other backup has.
func NewPath(folder string, app chandlerv1.ApplicationReference, at time.Time, backup types.UID) Path {
	return Path(fmt.Sprintf("%s/%s.%s.%s.%s", folder, strings.ToLower(app.Kind), app.Name, at.UTC().Format("20060102T150405Z"), backup))
}

// ParsePath accepts only what NewPath could have returned, and so nothing that leads out of its folder.
func ParsePath(text string) (Path, bool) { return Path(text), pathPattern.MatchString(text) }

// Folder returns the folder of the namespace in which the backup was taken.
func (p Path) Folder() string { return path.Dir(string(p)) }

// Dump returns the name of the file with the data.
func (p Path) Dump() string { return string(p) + dumpSuffix }

// Description returns the name of the file that describes it.
func (p Path) Description() string { return string(p) + descriptionSuffix }

// pathOf returns the backup that a file is a part of, if any.
func pathOf(file string) (Path, bool) {
	for _, suffix := range []string{dumpSuffix, descriptionSuffix} {
		if text, found := strings.CutSuffix(file, suffix); found {
			return ParsePath(text)
		}
	}
	return "", false
}
