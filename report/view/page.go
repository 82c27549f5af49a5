package view

import (
	"embed"
	"fmt"
	"net/http"
	"sync"

	"github.com/ibscript/ibscript/report/internal/web"
)

//go:embed assets/*.js assets/*.css
var assets embed.FS

const skeleton = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>ibscript view</title>
<style>%s</style>
</head>
<body data-page="%s">
<noscript>The viewer needs JavaScript.</noscript>
<script type="text/plain" id="licence">%s</script>
<script>%s</script>
</body>
</html>
`

const policy = "default-src 'none'; script-src '%s'; style-src '%s'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// bundle returns the style and the script, and the policy that lets a page run nothing else and reach no other server.
var bundle = sync.OnceValue(func() (b struct{ style, script, policy string }) {
	b.style, b.script = web.Style(assets), web.Script(assets)
	b.policy = fmt.Sprintf(policy, web.Digest(b.script), web.Digest(b.style))
	return b
})

// servePage serves the one document. Its kind tells the script what to draw.
func servePage(kind string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		b := bundle()
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", b.policy)
		fmt.Fprintf(w, skeleton, b.style, kind, web.Licence(), b.script)
	}
}
