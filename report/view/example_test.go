package view_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/ibscript/ibscript/report/view"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func Example() {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		log.Fatal(err)
	}
	viewer, err := view.New(context.Background(), view.Options{
		Path: "../../docs/samples/loss.pcap", NoCache: true,
		Compile: func(ctx context.Context, uses func(path string)) (*runtime.Script, error) {
			return engine.WatchingFiles(uses).CompileContext(ctx, runtime.Options{}, stdlib.DefaultChecks)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer viewer.Close()
	server := httptest.NewServer(viewer) // any server on the loopback address will do
	defer server.Close()

	page, err := http.Get(viewer.Address(server.Listener.Addr().String()))
	if err != nil {
		log.Fatal(err)
	}
	defer page.Body.Close()
	fmt.Println(page.Status)
	// Output: 200 OK
}
