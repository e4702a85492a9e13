package auth

import (
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// after returns a browser's next request to a host, once a handler has set its cookies.
func after(host string, set func(http.ResponseWriter, *http.Request)) (*http.Request, []*http.Cookie) {
	response, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://"+host+"/", nil)
	set(response, request)
	cookies := response.Result().Cookies()
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	return request, cookies
}

func TestSessions(t *testing.T) {
	gate := NewTokenGate([]byte("one"))
	for _, token := range []string{"a-short-token", strings.Repeat("t", MaxToken)} {
		request, cookies := after("console.example", func(w http.ResponseWriter, r *http.Request) { gate.SignIn(w, r, token) })
		for _, c := range cookies {
			if !c.Secure || !c.HttpOnly || !strings.HasPrefix(c.Name, "__Host-") || len(c.Name+c.Value) > 4096 || strings.Contains(c.Value, token[:12]) {
				t.Errorf("cookie %s: secure %t, HTTP only %t, %d bytes", c.Name, c.Secure, c.HttpOnly, len(c.Value))
			}
		}
		if got, ok := NewTokenGate([]byte("one")).Credential(request); !ok || got.Token != token {
			t.Errorf("a replica with the same key read %d of %d bytes", len(got.Token), len(token))
		}
		if _, ok := NewTokenGate([]byte("two")).Credential(request); ok {
			t.Error("a gate with another key took the session")
		}
	}
}

func TestSessionsThatAreRefused(t *testing.T) {
	gate := NewTokenGate([]byte("one"))
	for name, c := range map[string]struct {
		format byte
		left   time.Duration
		token  string
		ok     bool
	}{
		"current":        {sessionFormat, time.Hour, "t", true},
		"ended":          {sessionFormat, -time.Hour, "t", false},
		"another format": {sessionFormat + 1, time.Hour, "t", false},
		"no token":       {sessionFormat, time.Hour, "", false},
	} {
		plain := append(binary.BigEndian.AppendUint64([]byte{c.format}, uint64(time.Now().Add(c.left).Unix())), c.token...)
		request, _ := after("localhost", func(w http.ResponseWriter, r *http.Request) {
			gate.setSession(w, r, base64.RawURLEncoding.EncodeToString(gate.sealer.Seal(nil, nil, plain, nil)))
		})
		if _, ok := gate.Credential(request); ok != c.ok {
			t.Errorf("%s: accepted is %t", name, ok)
		}
	}
}

func TestLinkFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "url")
	secretFor := func(page string) string {
		link, secret, err := Link(page, file)
		content, _ := os.ReadFile(file)
		if info, _ := os.Stat(file); err != nil || string(content) != link+"\n" || info.Mode() != 0o600 {
			t.Fatalf("error %v, content %q", err, content)
		}
		return secret
	}
	first := secretFor("http://localhost:1/signin")
	if secretFor("http://localhost:1/signin") != first {
		t.Error("a restart changed the secret")
	}
	if err := os.Chmod(file, 0o644); err != nil {
		t.Fatal(err)
	}
	second := secretFor("http://localhost:1/signin")
	if second == first {
		t.Error("a secret that others could read was kept")
	}
	if secretFor("http://localhost:2/signin") == second {
		t.Error("another address got the same secret")
	}
}
