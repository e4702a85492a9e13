// Package auth decides who is at the other end of a request, and keeps other sites from speaking for them.
package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// CSRFField is the name of the form field that carries the token of Gate.CSRF.
const CSRFField = "csrf"

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Gate checks the requests of one console: who sent them, and from which site.
type Gate struct {
	// secret is that of the sign-in link. Without one, users bring their own tokens.
	secret string
	// prefix starts the names of cookies. Browsers share cookies among the ports of a host.
	prefix string
	sealer cipher.AEAD
}

// NewLinkGate returns a gate that admits whoever has the secret, by a loopback name only.
func NewLinkGate(secret, port string) *Gate {
	return &Gate{secret: secret, prefix: "chandler-" + port + "-", sealer: newSealer([]byte(secret))}
}

// NewTokenGate returns a gate for users with bearer tokens. Gates with one key share their sessions.
func NewTokenGate(key []byte) *Gate { return &Gate{prefix: "chandler-", sealer: newSealer(key)} }

func newSealer(material []byte) cipher.AEAD {
	key := sha256.Sum256(append([]byte("chandler console session\x00"), material...))
	block, _ := aes.NewCipher(key[:]) // fails only for a key of another size
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// UsesLink tells whether users sign in by a link, and not with a token.
func (g *Gate) UsesLink() bool { return g.secret != "" }

// Opens tells whether this is the secret of the sign-in link.
func (g *Gate) Opens(secret string) bool { return g.UsesLink() && equal(secret, g.secret) }

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Protect sets the headers that every response needs. It refuses writes from other origins and, with a
// link, any host name that is not loopback's: another site could have pointed that name here.
func (g *Gate) Protect(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		if g.UsesLink() && !IsLoopback(hostname(r)) {
			http.Error(w, "This console answers only to localhost and loopback addresses.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func hostname(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

// IsLoopback tells whether a host name or address can mean only this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// CSRF returns the token that this browser's forms must carry, and gives it one if it has none.
func (g *Gate) CSRF(w http.ResponseWriter, r *http.Request) string {
	token := g.cookie(r, CSRFField)
	if token == "" {
		token = rand.Text()
		g.setCookie(w, r, CSRFField, token)
	}
	return token
}

// CheckCSRF tells whether a parsed form carries its browser's token.
func (g *Gate) CheckCSRF(r *http.Request) bool {
	token := g.cookie(r, CSRFField)
	return token != "" && equal(token, r.PostForm.Get(CSRFField))
}

// secure is false only for plain HTTP on loopback, so no cookie crosses a network in the clear.
func secure(r *http.Request) bool {
	return r.Header.Get("X-Forwarded-Proto") == "https" || !IsLoopback(hostname(r))
}

// cookieName uses the prefix that keeps a neighbouring host, such as a tenant's, from planting the cookie.
func (g *Gate) cookieName(r *http.Request, name string) string {
	if secure(r) {
		return "__Host-" + g.prefix + name
	}
	return g.prefix + name
}

func (g *Gate) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(g.cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie deletes the cookie if the value is empty.
func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, name, value string) {
	cookie := &http.Cookie{Name: g.cookieName(r, name), Value: value, Path: "/", HttpOnly: true, Secure: secure(r), SameSite: http.SameSiteLaxMode}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}
