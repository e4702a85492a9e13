package userns

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// leashFD is a pipe from the first run to the second. One byte says that the IDs are mapped, and its end that the first has died.
	leashFD = 3

	namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC
)

// Rerun runs this program again, with the same arguments and working directory, in new namespaces, and waits for it.
// That run must call BecomeRoot. It gets SIGTERM when ctx ends, and ends with all that it started when this process dies.
func Rerun(ctx context.Context) error {
	far, near, err := os.Pipe()
	if err != nil {
		return err
	}
	defer near.Close()
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env = os.Args, append(os.Environ(), insideVariable+"=1")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{far}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	// No ID is mapped yet when the program is executed, so only ambient capabilities survive that.
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces, AmbientCaps: allCapabilities()}
	if err := errors.Join(cmd.Start(), far.Close()); err != nil {
		return fmt.Errorf("making a user namespace, which a container or a security policy around this process may forbid: %w", err)
	}
	if err := mapIDs(cmd.Process.Pid); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return err
	}
	_, _ = near.Write([]byte{1}) // if the process has ended, Wait says why
	if err := cmd.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func allCapabilities() (all []uintptr) {
	for capability := uintptr(0); unix.Prctl(unix.PR_CAPBSET_READ, capability, 0, 0, 0) == nil; capability++ {
		all = append(all, capability)
	}
	return all
}

func mapIDs(pid int) error {
	uids, gids, err := currentAccount().mappings()
	if err != nil {
		return err
	}
	return errors.Join(writeMapping(pid, "uid", uids), writeMapping(pid, "gid", gids))
}

// writeMapping sets a process's mapping of kind "uid" or "gid". An ordinary user has a setuid helper do that.
func writeMapping(pid int, kind string, spans []span) error {
	var text string
	for _, s := range spans {
		text += fmt.Sprintln(s.inside, s.outside, s.count)
	}
	if os.Geteuid() == 0 {
		return os.WriteFile(fmt.Sprintf("/proc/%d/%s_map", pid, kind), []byte(text), 0)
	}
	helper := exec.Command("new"+kind+"map", append([]string{strconv.Itoa(pid)}, strings.Fields(text)...)...)
	if output, err := helper.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", helper.Args[0], err, output)
	}
	return nil
}

// BecomeRoot makes a process that Rerun started the root of its namespaces. Until then it is still the user who
// started it, and can open that user's files.
func BecomeRoot() error {
	syscall.CloseOnExec(leashFD)
	leash := os.NewFile(leashFD, "leash")
	if _, err := io.ReadFull(leash, make([]byte, 1)); err != nil {
		return fmt.Errorf("waiting for the mapping of IDs: %w", err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, leash)
		os.Exit(1) // the kernel kills the rest of the namespace
	}()
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setresgid(0, 0, 0), syscall.Setresuid(0, 0, 0)); err != nil {
		return fmt.Errorf("becoming root of the user namespace: %w", err)
	}
	return nil
}
