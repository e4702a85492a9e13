//go:build unix

package podexec

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chandler-io/chandler/test/need"
)

// local returns a command in a session of its own, as a container runtime starts one.
func local(t *testing.T, command []string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), need.Program(t, command[0]), command[1:]...)
	cmd.SysProcAttr, cmd.Dir = &syscall.SysProcAttr{Setsid: true}, t.TempDir()
	return cmd
}

func TestTheRestoreGuard(t *testing.T) {
	const input, commit = "12345", "cat > new && mv new data"
	for name, test := range map[string]struct {
		size, command string
		code          int
		committed     bool
	}{
		"all of it":            {size: "5", command: commit, committed: true},
		"an early end":         {size: "6", command: commit, code: -1},
		"a failure":            {size: "5", command: "exit 3", code: 3},
		"an end without input": {size: "5", command: "true"},
	} {
		cmd := local(t, script(restoreGuard, test.size, "sh", "-c", test.command))
		cmd.Stdin = strings.NewReader(input)
		_, _ = cmd.CombinedOutput() // which waits for every process that has the pipe
		data, _ := os.ReadFile(filepath.Join(cmd.Dir, "data"))
		if code := cmd.ProcessState.ExitCode(); code != test.code || (string(data) == input) != test.committed {
			t.Errorf("%s gives exit code %d and the data %q", name, code, data)
		}
	}
}

func TestTheDumpGuard(t *testing.T) {
	const hostile = `$(echo no) "a b" '`
	for name, test := range map[string]struct {
		command []string
		code    int
		output  string
	}{
		"arguments stay text": {command: []string{"printf", "%s", hostile}, output: hostile},
		"a failure":           {command: []string{"sh", "-c", "cat; printf half; exit 3"}, code: 3, output: "half"},
		"a killed command":    {command: []string{"sh", "-c", "kill -9 $$"}, code: 137},
		"no such program":     {command: []string{"/nowhere"}, code: 127},
	} {
		cmd := local(t, script(dumpGuard, test.command...))
		if _, err := cmd.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		output, _ := cmd.Output()
		if code := cmd.ProcessState.ExitCode(); code != test.code || string(output) != test.output {
			t.Errorf("%s gives exit code %d and %q", name, code, output)
		}
	}
}

func TestADumpEndsWithItsConnection(t *testing.T) {
	cmd := local(t, script(dumpGuard, "yes"))
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	_, readErr := io.ReadFull(stdout, make([]byte, 10)) // and then nobody reads, but the pipe stays open
	if err := errors.Join(readErr, stdin.Close()); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() == nil {
		t.Error("a dump that was broken off exits with 0")
	}
}

func TestOnlyAStatusOfSuccessCounts(t *testing.T) {
	for status, want := range map[string]string{
		``:                ErrBroken.Error(),
		`{"status":"Succ`: ErrBroken.Error(),
		`{}`:              "it failed: oops",
		`{"status":"Failure","details":{"causes":[{"reason":"ExitCode","message":"3"}]}}`: "exit code 3: oops",
	} {
		if err := outcome([]byte(status), "oops"); err == nil || err.Error() != want {
			t.Errorf("%s gives %v, want %s", status, err, want)
		}
	}
	var stderr tail
	_, _ = stderr.Write(bytes.Repeat([]byte("x"), 10*maxStderr))
	_, _ = stderr.Write([]byte("end"))
	if len(stderr) != maxStderr || !bytes.HasSuffix(stderr, []byte("xend")) {
		t.Errorf("%d bytes are kept of stderr", len(stderr))
	}
}
