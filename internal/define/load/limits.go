package load

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Limits on a chart together with its subcharts. Helm limits each archive by itself, and not what YAML expands to.
const (
	maxUnpacked  = 100 << 20
	maxYAML      = 8 << 20
	maxSubcharts = 500
)

var (
	// parsedFile matches the files that Helm reads as YAML when it loads a chart.
	parsedFile      = regexp.MustCompile(`^(charts/[^/]+/)*(Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.yaml)$`)
	packedSubchart  = regexp.MustCompile(`^(charts/[^/]+/)*charts/[^/_.][^/]*\.tgz$`)
	leadsToSubchart = regexp.MustCompile(`^(charts/[^/]+/)*charts(/[^/_.][^/]*)?$`)
)

// tally adds up the parts of a chart. Its add methods fail on a limit, and leave other faults for Helm to report.
type tally struct {
	unpacked, yaml int64
	subcharts      int
	aliases        manifest.Aliases
}

func (t *tally) check() error {
	switch {
	case t.unpacked > maxUnpacked:
		return fmt.Errorf("with its subcharts, the chart unpacks to more than the limit of %d MiB", maxUnpacked>>20)
	case t.yaml > maxYAML:
		return fmt.Errorf("the values and metadata of the chart and its subcharts pass the limit of %d MiB", maxYAML>>20)
	case t.subcharts > maxSubcharts:
		return fmt.Errorf("the chart has more than the limit of %d subcharts", maxSubcharts)
	}
	return nil
}

// addArchive counts a packed chart, and those packed within it.
func (t *tally) addArchive(data []byte) error {
	// The stream is counted first, since it includes the headers of any number of empty files.
	before := t.unpacked
	if stream, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		size, _ := io.CopyN(io.Discard, stream, maxUnpacked-before+1)
		t.unpacked += size
	}
	if err := t.check(); err != nil {
		return err
	}
	files, _ := archive.LoadArchiveFiles(bytes.NewReader(data))
	var content int64
	for _, file := range files {
		content += int64(len(file.Data))
	}
	t.unpacked = max(t.unpacked, before+content) // a sparse file is larger than its part of the stream
	for _, file := range files {
		if err := t.addFile(file.Name, file.Data); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return t.check()
}

// addFile counts what Helm makes of a file, which is named from the root of a chart.
func (t *tally) addFile(name string, data []byte) error {
	switch {
	case packedSubchart.MatchString(name):
		t.subcharts++
		return t.addArchive(data)
	case !parsedFile.MatchString(name):
		return nil
	case strings.HasSuffix(name, "/Chart.yaml"):
		t.subcharts++
	}
	t.yaml += int64(len(data))
	if err := t.check(); err != nil {
		return err
	}
	return t.aliases.Check(data)
}

// addFolder counts the files that Helm would parse or unpack in root/prefix. Helm limits the folder's own size.
func (t *tally) addFolder(root, prefix string) error {
	entries, err := os.ReadDir(filepath.Join(root, prefix))
	if errors.Is(err, syscall.ELOOP) {
		return errors.New("symbolic links in charts/ form a loop")
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		if parsedFile.MatchString(name) || packedSubchart.MatchString(name) {
			if err = t.addFile(name, readRegular(filepath.Join(root, name))); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		} else if leadsToSubchart.MatchString(name) {
			err = t.addFolder(root, name+"/")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRegular returns a file's content, or nothing for a file that Helm refuses to read.
func readRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxUnpacked {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// addUses counts a loaded chart as it is rendered: a subchart once for each alias, at each level.
func (t *tally) addUses(chart *helmchart.Chart) error {
	values, _ := json.Marshal(chart.Values) // they were read through JSON
	t.yaml += int64(len(values))
	for _, file := range chart.Raw {
		if !strings.HasPrefix(file.Name, "charts/") {
			t.unpacked += int64(len(file.Data))
		}
	}
	subcharts := Subcharts(chart)
	t.subcharts += len(subcharts)
	if err := t.check(); err != nil {
		return fmt.Errorf("%w, counting a subchart once for each alias", err)
	}
	for _, sub := range subcharts {
		if sub.Chart == nil {
			continue
		}
		if err := t.addUses(sub.Chart); err != nil {
			return err
		}
	}
	return nil
}
