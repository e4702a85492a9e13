package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
)

// raceDetector is true under "go test -race". chandler is then built with the detector too.
var raceDetector = func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

// raceReports returns the directory in which every chandler that these tests start reports its races.
var raceReports = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "chandler-races-")
	return dir, errors.Join(err, os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "race")))
})

// races returns the races that have been reported since the last call.
func races() error {
	if !raceDetector {
		return nil
	}
	dir, err := raceReports()
	files, _ := filepath.Glob(filepath.Join(dir, "race.*")) // the pattern is valid
	for _, file := range files {
		report, readErr := os.ReadFile(file)
		err = errors.Join(err, fmt.Errorf("chandler has a data race:\n%s", report), readErr, os.Remove(file))
	}
	return err
}
