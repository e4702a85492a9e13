package auth

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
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
	for _, token := range []string{
		"a-short-token", strings.Repeat("t", MaxToken), strings.Repeat("t!", MaxToken/2), strings.Repeat("dHQ.", MaxToken/4), jwt(named),
	} {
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

func named(i int) string { return fmt.Sprintf("tenant-customer-%d-admin", i) }

// jwt returns a token that is nearly as long as can be, with groups, and with zeros in its signature.
func jwt(group func(int) string) string {
	var groups []string
	for len(fmt.Sprintf("%q", groups)) < 5700 {
		groups = append(groups, group(len(groups)))
	}
	signature := make([]byte, 256)
	_, _ = rand.Read(signature[2:])
	encode := base64.RawURLEncoding.EncodeToString
	claims := `{"groups":["` + strings.Join(groups, `","`) + `"]}`
	return encode([]byte(`{"alg":"RS256"}`)) + "." + encode([]byte(claims)) + "." + encode(signature)
}

func TestLongJWTsMakeShortCookies(t *testing.T) {
	for name, c := range map[string]struct {
		token string
		most  int
	}{
		"groups with names": {jwt(named), 2000},
		"groups with UUIDs": {jwt(func(int) string { return string(uuid.NewUUID()) }), 5000},
	} {
		request, _ := after("console.example", func(w http.ResponseWriter, r *http.Request) { NewTokenGate(nil).SignIn(w, r, c.token) })
		size := len(request.Header.Get("Cookie"))
		if t.Logf("%s: %d bytes of token, %d of cookies", name, len(c.token), size); size > c.most || len(c.token) < 7900 {
			t.Errorf("%s: want nearly 8 KiB of token in at most %d bytes of cookies", name, c.most)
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
		"current":        {formatPlain, time.Hour, "t", true},
		"ended":          {formatPlain, -time.Hour, "t", false},
		"another format": {formatPacked + 1, time.Hour, "t", false},
		"badly packed":   {formatPacked, time.Hour, "t", false},
		"no token":       {formatPlain, time.Hour, "", false},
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
