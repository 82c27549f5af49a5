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
<body>
<noscript>The viewer needs JavaScript.</noscript>
<script type="text/plain" id="licence">%s</script>
<script>%s</script>
</body>
</html>
`

const policy = "default-src 'none'; script-src '%s'; style-src '%s'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// page returns the one document, and the policy that lets it run nothing else and reach no other server.
var page = sync.OnceValues(func() (string, string) {
	style, script := web.Style(assets), web.Script(assets)
	return fmt.Sprintf(skeleton, style, web.Licence(), script), fmt.Sprintf(policy, web.Digest(script), web.Digest(style))
})

func servePage(w http.ResponseWriter, _ *http.Request) {
	document, policy := page()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	fmt.Fprint(w, document)
}
