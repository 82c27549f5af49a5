package view

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
)

// A gate lets through to its routes only the requests from this machine that have its token.
type gate struct {
	token      string
	invitation atomic.Pointer[string]
	routes     *http.ServeMux
}

func (g *gate) open() { g.token, g.routes = rand.Text(), http.NewServeMux() }

// Address returns the page's address, with the token, for a viewer that is served at a host such as "127.0.0.1:8080".
func (g *gate) Address(host string) string { return addressWith(host, g.token) }

// Invitation returns an address that leads to the page once. Give it to a browser on a command line,
// which other users of the machine can read.
func (g *gate) Invitation(host string) string {
	invitation := rand.Text()
	g.invitation.Store(&invitation)
	return addressWith(host, invitation)
}

func addressWith(host, token string) string { return "http://" + host + "/?token=" + token }

// ServeHTTP implements [http.Handler].
func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	token := r.URL.Query().Get("token")
	switch {
	case !isLoopback(r.RemoteAddr) || !isLoopback(r.Host):
		http.Error(w, "The viewer answers only on this machine, as localhost or 127.0.0.1. From another machine, use an SSH tunnel.", http.StatusForbidden)
	case sameSecret(token, g.token):
		g.routes.ServeHTTP(w, r)
	case g.takeInvitation(token):
		http.Redirect(w, r, "./?token="+g.token, http.StatusSeeOther)
	default:
		http.Error(w, "This address lacks the viewer's token. Open the whole address that ibscript view printed.", http.StatusForbidden)
	}
}

// isLoopback takes any port, since a tunnel may have another. Any other name is refused
// even if it leads here, because its owner's pages could then read the answers.
func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (g *gate) takeInvitation(token string) bool {
	open := g.invitation.Load()
	return open != nil && sameSecret(token, *open) && g.invitation.CompareAndSwap(open, nil)
}
