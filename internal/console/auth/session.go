package auth

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// Lifetime is how long a sign-in lasts.
	Lifetime = 12 * time.Hour
	// MaxToken is the length of the longest token that fits in a session.
	MaxToken = 8 << 10

	// A session is a format byte, the time it ends and the token, sealed and spread over cookies.
	headerSize = 9
	chunkSize  = 3800
	chunks     = 3
)

// Credential is the proof of identity that came with a request.
type Credential struct {
	// Token is the user's bearer token. It is empty after a sign-in by link.
	Token string
	// Proxied is true if the token came in a header, so that there is no session to end.
	Proxied bool
}

// Credential returns a request's credential, if it has one. Only the API server can tell whether a token is good.
func (g *Gate) Credential(r *http.Request) (Credential, bool) {
	if token := headerToken(r); token != "" && !g.UsesLink() {
		return Credential{Token: token, Proxied: true}, true
	}
	var encoded strings.Builder
	for i := range chunks {
		encoded.WriteString(g.cookie(r, chunkName(i)))
	}
	sealed, err := base64.RawURLEncoding.DecodeString(encoded.String())
	if err != nil {
		return Credential{}, false
	}
	plain, err := g.sealer.Open(nil, nil, sealed, nil)
	if err != nil || len(plain) < headerSize || time.Now().Unix() > int64(binary.BigEndian.Uint64(plain[1:])) {
		return Credential{}, false
	}
	token, ok := unpack(plain[0], plain[headerSize:])
	return Credential{Token: token}, ok && (g.UsesLink() || token != "")
}

func headerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return cmp.Or(strings.TrimSpace(token), r.Header.Get("X-Forwarded-Access-Token"))
}

func chunkName(i int) string { return "session" + strconv.Itoa(i) }

// SignIn starts a session that holds a token of at most MaxToken bytes.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, token string) {
	format, data := pack(token)
	plain := binary.BigEndian.AppendUint64([]byte{format}, uint64(time.Now().Add(Lifetime).Unix()))
	g.setSession(w, r, base64.RawURLEncoding.EncodeToString(g.sealer.Seal(nil, nil, append(plain, data...), nil)))
}

// SignOut makes the browser forget its session.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) { g.setSession(w, r, "") }

func (g *Gate) setSession(w http.ResponseWriter, r *http.Request, encoded string) {
	for i := range chunks {
		n := min(len(encoded), chunkSize)
		if n > 0 || g.cookie(r, chunkName(i)) != "" {
			g.setCookie(w, r, chunkName(i), encoded[:n])
		}
		encoded = encoded[n:]
	}
}
