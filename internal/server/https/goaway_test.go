package https

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *connections) {
	server := httptest.NewUnstartedServer(handler)
	open, err := serveHTTP2(server.Config, &http2.Server{})
	must(t, err)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, open
}

// await reads up to the first frame of a type.
func await[F http2.Frame](t *testing.T, framer *http2.Framer) F {
	t.Helper()
	for {
		frame, err := framer.ReadFrame()
		must(t, err)
		if wanted, ok := frame.(F); ok {
			return wanted
		}
	}
}

// A request that arrives after the GOAWAY was sent is one that crossed it on the wire.
func TestAWriteThatCrossesTheGoAwayIsServed(t *testing.T) {
	server, open := start(t, func(w http.ResponseWriter, req *http.Request) { _, _ = io.Copy(w, req.Body) })
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	client, err := tls.Dial("tcp", server.Listener.Addr().String(), &tls.Config{RootCAs: roots, NextProtos: []string{"h2"}})
	must(t, err)
	defer client.Close()
	_, err = io.WriteString(client, http2.ClientPreface)
	must(t, err)
	framer := http2.NewFramer(client, client)
	must(t, framer.WriteSettings())
	await[*http2.SettingsFrame](t, framer)

	open.retire()
	if first := await[*http2.GoAwayFrame](t, framer); first.LastStreamID != math.MaxInt32 || first.ErrCode != http2.ErrCodeNo {
		t.Fatalf("the first GOAWAY refuses requests after %d, with %v", first.LastStreamID, first.ErrCode)
	}
	var headers bytes.Buffer
	encoder := hpack.NewEncoder(&headers)
	for name, value := range map[string]string{":method": "PATCH", ":scheme": "https", ":path": "/", ":authority": "server"} {
		must(t, encoder.WriteField(hpack.HeaderField{Name: name, Value: value}))
	}
	must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: headers.Bytes(), EndHeaders: true}))
	must(t, framer.WriteData(1, true, []byte("a write")))
	if answer := await[*http2.DataFrame](t, framer).Data(); string(answer) != "a write" {
		t.Errorf("the answer is %q", answer)
	}

	go func() { _ = server.Config.Shutdown(context.Background()) }()
	if last := await[*http2.GoAwayFrame](t, framer); last.LastStreamID != 1 {
		t.Errorf("the last GOAWAY says that requests up to %d were served", last.LastStreamID)
	}
}

func TestGosClientMovesOnAndKeepsItsDownload(t *testing.T) {
	const line = "0123456789abcdefghijklmnopqrstuvwxyz\n"
	moved := make(chan struct{})
	server, open := start(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Context().Value(http.LocalAddrContextKey) == nil || req.TLS == nil {
			t.Error("a request lacks its connection's context or TLS state")
		}
		w.Header().Set("Peer", req.RemoteAddr)
		for req.URL.Path == "/download" {
			select {
			case <-moved:
				return
			default:
				_, _ = io.WriteString(w, strings.Repeat(line, 1000))
			}
		}
	})
	get := func(path string) *http.Response {
		response, err := server.Client().Get(server.URL + path)
		must(t, err)
		return response
	}
	download := get("/download")
	defer download.Body.Close()
	var reading sync.WaitGroup
	defer reading.Wait()
	defer close(moved)
	reading.Go(func() {
		got := make([]byte, len(line))
		for {
			if _, err := io.ReadFull(download.Body, got); err == io.EOF {
				return
			} else if err != nil || string(got) != line {
				t.Errorf("the download has %q, %v", got, err)
				return
			}
		}
	})

	open.retire()
	for range 100_000 {
		response := get("/")
		must(t, response.Body.Close())
		if response.Header.Get("Peer") != download.Header.Get("Peer") {
			return
		}
	}
	t.Error("the client stays on its connection")
}
