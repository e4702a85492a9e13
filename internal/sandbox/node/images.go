package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
	"github.com/chandler-io/chandler/internal/sandbox/process"
)

// pauseImage holds each pod's namespaces.
const pauseImage = "localhost/pause:sandbox"

// FindImages returns the images at a path: an archive, an OCI layout, or a directory of those.
func FindImages(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || isLayout(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var images []string
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		if strings.EqualFold(filepath.Ext(name), ".tar") || isLayout(name) {
			images = append(images, name)
		}
	}
	if len(images) == 0 {
		return nil, fmt.Errorf("%s holds no .tar archive and no OCI layout", path)
	}
	return images, nil
}

func isLayout(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "oci-layout"))
	return err == nil
}

// TakesImages returns nil once LoadImages can be called.
func (n *Node) TakesImages() error {
	conn, err := net.Dial("unix", n.socket(imageSocket))
	if err != nil {
		return err
	}
	return conn.Close()
}

// LoadImages gives the node the images that FindImages found. The node starts no pod until it has returned,
// so that none starts on an image that is about to be replaced.
func (n *Node) LoadImages(ctx context.Context, group *process.Group, images []string) error {
	if err := n.load(ctx, group, n.writePause); err != nil {
		return fmt.Errorf("loading %s: %w", pauseImage, err)
	}
	for _, path := range images {
		if err := n.load(ctx, group, func(w io.Writer) error { return writeArchive(w, path) }); err != nil {
			return fmt.Errorf("loading %s as an OCI layout or an uncompressed archive of an image: %w", path, err)
		}
	}
	return os.WriteFile(filepath.Join(n.dir.Name(), loadedFile), nil, 0o644)
}

// load imports the archive that write produces.
func (n *Node) load(ctx context.Context, group *process.Group, write func(io.Writer) error) error {
	var said, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, n.Program("ctr"), "--address", n.socket(imageSocket), "--namespace", "k8s.io", "images", "import", "-")
	cmd.Stdout, cmd.Stderr = &said, &complaints
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := group.Start(cmd); err != nil {
		return err
	}
	writeErr := write(stdin)
	_ = stdin.Close()
	if err := cmd.Wait(); err != nil {
		if writeErr != nil && !errors.Is(writeErr, syscall.EPIPE) { // which would only say that ctr has given up
			return writeErr
		}
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	if said.Len() == 0 {
		return errors.New("it gives no image a name, so no pod could use it")
	}
	return nil
}

func writeArchive(w io.Writer, path string) error {
	if isLayout(path) {
		return ociarchive.PackDir(w, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func (n *Node) writePause(w io.Writer) error {
	program, err := os.ReadFile(n.Program("pause"))
	if err != nil {
		return err
	}
	layer, err := ociarchive.Layer(ociarchive.File("pause", 0o755, program))
	if err != nil {
		return err
	}
	image, err := ociarchive.Image(v1.Config{Entrypoint: []string{"/pause"}, User: "65535:65535"}, layer)
	if err != nil {
		return err
	}
	return ociarchive.Write(w, image, pauseImage)
}
