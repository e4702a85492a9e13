// Package s3server runs SeaweedFS on loopback, as a real server that speaks S3.
package s3server

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/test/need"
)

// The one bucket, and the one user.
const (
	Bucket          = "backups"
	AccessKeyID     = "tester"
	SecretAccessKey = "not-a-real-secret"
)

const identities = `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "List", "Write"],
	"credentials": [{"accessKey": "` + AccessKeyID + `", "secretKey": "` + SecretAccessKey + `"}]}]}`

// Server is one SeaweedFS, which ends with the test.
type Server struct {
	// Endpoint is its URL.
	Endpoint string

	client  *minio.Client
	command []string
	dir     string
	group   *process.Group
	running *exec.Cmd
}

// Start returns a server whose bucket is empty. It skips the test without the program weed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{dir: t.TempDir()}
	config := filepath.Join(s.dir, "s3.json")
	must(t, os.WriteFile(config, []byte(identities), 0o600))
	s.command = []string{need.Program(t, "weed"), "server", "-dir=" + s.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.raftHashicorp", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=2000", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + config, "-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"}
	listeners := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports := freePorts(t, len(listeners))
	for i, name := range listeners {
		s.command = append(s.command, fmt.Sprintf("-%s=%d", name, ports[i]))
	}
	address := fmt.Sprint("127.0.0.1:", ports[0])
	s.Endpoint = "http://" + address
	var err error
	s.client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKeyID, SecretAccessKey, ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	s.group, err = process.NewGroup()
	must(t, err)
	t.Cleanup(func() {
		s.Kill()
		s.group.Close()
	})
	s.Resume(t)
	return s
}

// freePorts come from below those of sandboxes and of outgoing connections, so they stay free while the server is down.
func freePorts(t testing.TB, count int) (ports []int) {
	for try := 0; len(ports) < count && try < 1000; try++ {
		port := 12000 + rand.IntN(8000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			defer listener.Close()
			ports = append(ports, port)
		}
	}
	if len(ports) < count {
		t.Fatal("no free ports")
	}
	return ports
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	if s.running != nil {
		_ = s.running.Process.Kill()
		_ = s.running.Wait()
		s.running = nil
	}
}

// Resume starts the server on its data, and waits until it stores a file.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = s.dir, log, log, []string{"HOME=" + s.dir}
	must(t, s.group.Start(cmd))
	s.running = cmd
	var last error
	if wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = s.tryStoring(ctx)
		return last == nil, nil
	}) != nil {
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("SeaweedFS does not store files: %v\n%s", last, said[max(0, len(said)-4000):])
	}
}

func (s *Server) tryStoring(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_ = s.client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // it may exist
	const size = 1 << 20
	if _, err := s.client.PutObject(ctx, Bucket, "ready", strings.NewReader(strings.Repeat("x", size)), size, minio.PutObjectOptions{}); err != nil {
		return err
	}
	return s.client.RemoveObject(ctx, Bucket, "ready", minio.RemoveObjectOptions{})
}

// Contents returns the names of the objects with a prefix, and those of the unfinished uploads.
func (s *Server) Contents(t testing.TB, prefix string) (objects, uploads []string) {
	t.Helper()
	for object := range s.client.ListObjects(t.Context(), Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		must(t, object.Err)
		objects = append(objects, object.Key)
	}
	for upload := range s.client.ListIncompleteUploads(t.Context(), Bucket, "", true) {
		must(t, upload.Err)
		if strings.HasPrefix(upload.Key, prefix) {
			uploads = append(uploads, upload.Key)
		}
	}
	return objects, uploads
}

// Download copies an object to a file, whose path it returns.
func (s *Server) Download(t testing.TB, name string) string {
	t.Helper()
	object, err := s.client.GetObject(t.Context(), Bucket, name, minio.GetObjectOptions{})
	must(t, err)
	defer object.Close()
	content, err := io.ReadAll(object)
	must(t, err)
	path := filepath.Join(t.TempDir(), filepath.Base(name))
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
