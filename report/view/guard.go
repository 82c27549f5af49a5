package view

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// ServeHTTP implements [http.Handler].
func (v *Viewer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	token := r.URL.Query().Get("token")
	switch {
	case !isLoopback(r.RemoteAddr) || !isLoopback(r.Host):
		http.Error(w, "The viewer answers only on this machine, as localhost or 127.0.0.1. From another machine, use an SSH tunnel.", http.StatusForbidden)
	case sameSecret(token, v.token):
		v.routes.ServeHTTP(w, r)
	case v.takeInvitation(token):
		http.Redirect(w, r, "./?token="+v.token, http.StatusSeeOther)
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

func (v *Viewer) takeInvitation(token string) bool {
	open := v.invitation.Load()
	return open != nil && sameSecret(token, *open) && v.invitation.CompareAndSwap(open, nil)
}
