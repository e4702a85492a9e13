package billing

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// remoteStore is a single-node VictoriaMetrics with its default flush time, behind a proxy that has the
// manners of a cluster: TLS, a password, one path for writes, another for reads, and no /metrics.
type remoteStore struct {
	dir   string
	proxy *httptest.Server
	group *process.Group
	// killOnPush makes the next push of records that is acknowledged the last thing that the store does.
	killOnPush atomic.Bool

	mu      sync.Mutex
	cmd     *exec.Cmd
	address atomic.Value
}

func newRemoteStore() (s *remoteStore, err error) {
	s = &remoteStore{}
	if s.dir, err = os.MkdirTemp("", "chandler-store-"); err != nil {
		return nil, err
	}
	if s.group, err = process.NewGroup(); err != nil {
		return nil, err
	}
	s.proxy = httptest.NewTLSServer(s)
	config := fmt.Sprintf("stores:\n- {writeURL: '%[1]s/insert/0/prometheus', readURL: '%[1]s/select/0/prometheus', retention: 10y,\n"+
		"   caFile: '%[2]s/ca.crt', username: chandler, passwordFile: '%[2]s/password'}\n", s.proxy.URL, s.dir)
	return s, errors.Join(
		os.WriteFile(s.configFile(), []byte(config), 0o600),
		os.WriteFile(filepath.Join(s.dir, "password"), []byte("sesame\n"), 0o600),
		os.WriteFile(filepath.Join(s.dir, "ca.crt"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.proxy.Certificate().Raw}), 0o600))
}

func (s *remoteStore) configFile() string { return filepath.Join(s.dir, "stores.yaml") }

func (s *remoteStore) flag() string { return "--usage-store-config=" + s.configFile() }

func (s *remoteStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address, _ := s.address.Load().(string)
	user, password, _ := r.BasicAuth()
	switch {
	case user != "chandler" || password != "sesame":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path != "/insert/0/prometheus/api/v1/import" && r.URL.Path != "/select/0/prometheus/api/v1/export":
		w.WriteHeader(http.StatusNotFound)
	case address == "":
		w.WriteHeader(http.StatusBadGateway)
	default:
		_, r.URL.Path, _ = strings.Cut(r.URL.Path, "/prometheus")
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		proxy.ErrorLog = log.New(io.Discard, "", 0)
		proxy.ModifyResponse = func(response *http.Response) error {
			if response.StatusCode == http.StatusNoContent && s.killOnPush.Load() && !bytes.Contains(body, []byte("chandler_usage_watermark")) {
				s.kill()
				s.killOnPush.Store(false)
			}
			return nil
		}
		proxy.ServeHTTP(w, r)
	}
}

// start does nothing if the store is running.
func (s *remoteStore) start(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd != nil {
		return
	}
	program, err := (&toolchain.Builder{Group: s.group, Progress: os.Stderr}).Program(context.Background(), "victoria-metrics")
	metered.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	metered.Must(t, err)
	address := listener.Addr().String()
	metered.Must(t, listener.Close())
	cmd := exec.Command(program, "-httpListenAddr="+address, "-storageDataPath="+filepath.Join(s.dir, "data"),
		"-retentionPeriod=10y", "-denyQueriesOutsideRetention", "-memory.allowedBytes=256MiB")
	metered.Must(t, s.group.Start(cmd))
	s.cmd = cmd
	testenv.Eventually(t, func() error {
		_, err := metered.Get("http://" + address + "/health")
		return err
	})
	s.address.Store(address)
}

// kill is kill -9.
func (s *remoteStore) kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.address.Store(""); s.cmd != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// replace starts the store on an empty disk.
func (s *remoteStore) replace(t *testing.T) {
	s.kill()
	metered.Must(t, os.RemoveAll(filepath.Join(s.dir, "data")))
	s.start(t)
}

func (s *remoteStore) close() {
	s.kill()
	s.proxy.Close()
	s.group.Close()
	_ = os.RemoveAll(s.dir)
}
