module github.com/ibscript/ibscript/tools

go 1.26.0

ignore (
	./editors/vscode/node_modules
	./js/node_modules
)

replace github.com/ibscript/ibscript => ../

require github.com/ibscript/ibscript v0.0.0

require (
	github.com/chromedp/cdproto v0.160.1
	github.com/chromedp/chromedp v0.24.0
	github.com/gopacket/gopacket v1.8.0
	go.lsp.dev/jsonrpc2 v1.0.1
	go.lsp.dev/uri v1.0.1
)

require (
	github.com/alecthomas/participle/v2 v2.1.4 // indirect
	github.com/clipperhouse/uax29/v2 v2.7.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/go-json-experiment/json v0.0.0-20260623181947-01eb4420fa68 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/mattn/go-runewidth v0.0.31 // indirect
	github.com/pierrec/lz4/v4 v4.1.34 // indirect
	github.com/ulikunitz/xz v0.5.17 // indirect
	go.starlark.net v0.0.0-20261021141710-4f4267fb140d // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
