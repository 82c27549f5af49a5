package view

import (
	"net/http"
	"strings"
	"testing"
)

func TestOnlyLocalRequestsWithTheTokenAreAnswered(t *testing.T) {
	s, other := serve(t, Options{Path: lossCapture}), serve(t, Options{Path: lossCapture})
	const local = "127.0.0.1:50000"
	for _, c := range []struct {
		host, peer, token string
		want              int
	}{
		{"127.0.0.1:8080", local, s.token, http.StatusOK},
		{"localhost:9999", local, s.token, http.StatusOK}, // through a tunnel
		{"[::1]:8080", "[::1]:50000", s.token, http.StatusOK},
		{"127.0.0.1:8080", local, "", http.StatusForbidden},
		{"127.0.0.1:8080", local, s.token[1:], http.StatusForbidden},
		{"127.0.0.1:8080", local, other.token, http.StatusForbidden},
		{"viewer.example:8080", local, s.token, http.StatusForbidden},
		{"127.0.0.1.example", local, s.token, http.StatusForbidden},
		{"localhost.example", local, s.token, http.StatusForbidden},
		{"", local, s.token, http.StatusForbidden},
		{"127.0.0.1:8080", "192.0.2.1:50000", s.token, http.StatusForbidden},
	} {
		for _, path := range []string{"/", "/api/status", "/api/rows"} {
			r := localRequest(http.MethodGet, path+"?token="+c.token)
			r.Host, r.RemoteAddr = c.host, c.peer
			answer := s.send(r)
			if answer.Code != c.want || strings.Contains(answer.Body.String(), s.token) {
				t.Errorf("%s with %+v: %d %.80s", path, c, answer.Code, answer.Body)
			}
		}
	}
}

func TestAnInvitationWorksOnce(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	invitation := s.Invitation("127.0.0.1:8080")
	first, second := s.send(localRequest(http.MethodGet, invitation)), s.send(localRequest(http.MethodGet, invitation))
	if strings.Contains(invitation, s.token) || first.Header().Get("Location") != "/?token="+s.token || second.Code != http.StatusForbidden {
		t.Errorf("%s led to %q, and then gave %d", invitation, first.Header().Get("Location"), second.Code)
	}
}

func TestNoPathLeadsToAFile(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for _, path := range []string{"/guard.go", "/assets/app.js", "/loss.pcap", "/api/"} {
		if answer := s.send(localRequest(http.MethodGet, "http://localhost"+path+"?token="+s.token)); answer.Code != http.StatusNotFound {
			t.Errorf("%s gave %d", path, answer.Code)
		}
	}
	header := s.send(localRequest(http.MethodGet, s.Address("localhost"))).Header()
	if !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none';") || header.Get("Referrer-Policy") != "no-referrer" {
		t.Errorf("the page has the headers %v", header)
	}
}

func TestMistakesAreRefusedWithTheirCause(t *testing.T) {
	s := serve(t, Options{Path: lossCapture})
	for want, request := range map[string][]string{
		`did you mean "dest_qp"`:        {"rows", "filter", "bth.destqp == 1"},
		"about the level message":       {"rows", "filter", "msg.length > 0"},
		`declares the level "lane"`:     {"rows", "level", "lane"},
		`from is "-1"`:                  {"rows", "from", "-1"},
		"no frame 19":                   {"rows", "follow", "19"},
		"no frame 0":                    {"detail", "frame", "0"},
		"no frame 99":                   {"ladder", "frame", "99"},
		"message has no event 3":        {"members", "level", "message", "event", "3"},
		"a time with its unit":          {"place", "to", "1.5"},
		"the capture ends at":           {"place", "to", "1h"},
		"has no trigger":                {"place", "to", "trigger"},
		"needs a unit":                  {"find", "find", "frame.delta > 1"},
		"among the capture's 18 frames": {"place", "to", "1,000"},
	} {
		answer := s.request(http.MethodGet, request[0], request[1:]...)
		if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%q: %d %s, want %q", request, answer.Code, answer.Body, want)
		}
	}
	const huge = "9223372036854775807"
	for _, name := range []string{"from", "frame", "event"} {
		if answer := ask[rowsAnswer](s, "rows", name, huge, "count", huge, "filter", "bth"); len(answer.Rows) > 0 {
			t.Errorf("a huge %s gave %d rows", name, len(answer.Rows))
		}
	}
}
