// Package process runs child processes that cannot outlive their parent, and locks files between processes.
package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Group is a process group that is killed when it is closed or when this process dies, however it dies.
//
// Its leader is a shell that waits for the end of a pipe, which only this process holds open, and then
// kills the group. Members get no signal from the terminal, so their parent chooses the order of a shutdown.
type Group struct {
	leader *exec.Cmd
	pipe   io.Closer
}

// NewGroup starts a group. Locks on the given files are held until it has been killed.
func NewGroup(locks ...*os.File) (*Group, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leader.ExtraFiles = locks
	pipe, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting a process group: %w", err)
	}
	return &Group{leader: leader, pipe: pipe}, nil
}

// Start starts cmd as a member of the group.
func (g *Group) Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

// Close kills every process that is still in the group.
func (g *Group) Close() {
	_ = g.pipe.Close()
	_ = g.leader.Wait() // the leader dies by its own signal
}
