// Pause holds a pod's namespaces open. The sandbox makes an image of it, so that a pod can start without a registry.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	// In a pod that shares its process namespace, orphans become this process's children. The kernel
	// collects them by itself when their parent ignores SIGCHLD.
	signal.Ignore(syscall.SIGCHLD)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}
