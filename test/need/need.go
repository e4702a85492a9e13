// Package need lets a test ask for something that a machine with Go alone lacks.
// The test is skipped without it, or fails when CHANDLER_NO_SKIP=1.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of a program on PATH or in one of extraDirs, which may be glob patterns.
func Program(t testing.TB, name string, extraDirs ...string) string {
	t.Helper()
	candidates := []string{name}
	for _, dir := range extraDirs {
		matches, err := filepath.Glob(filepath.Join(dir, name))
		if err != nil {
			t.Fatalf("directory pattern %q: %v", dir, err)
		}
		candidates = append(candidates, matches...)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "the program "+name)
	return ""
}

// Corpus returns the path of a file or folder below the one that CHANDLER_CORPUS names.
func Corpus(t testing.TB, subdir string) string {
	t.Helper()
	root := os.Getenv("CHANDLER_CORPUS")
	if root == "" {
		Missing(t, "CHANDLER_CORPUS, a folder that holds "+subdir)
	}
	path := filepath.Join(root, subdir)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("CHANDLER_CORPUS: %v", err)
	}
	return path
}

// Missing ends the test for lack of what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CHANDLER_NO_SKIP") == "1" {
		t.Fatalf("needs %s, and CHANDLER_NO_SKIP forbids skipping", what)
	}
	t.Skipf("needs %s", what)
}
