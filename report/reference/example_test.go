package reference_test

import (
	"fmt"
	"log"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/reference"
)

func ExampleCatalog_Search() {
	program, err := lang.Compile(lang.Options{}, lang.Plain("sensor.dec", `
header sensor "A reading" {
    at frame.data when frame.link_type == 147
    id       u8  "Which sensor"
    celsius  u8  "Its temperature"
}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range reference.NewCatalog(program).Search("temperature") {
		fmt.Println(hit.Name, hit.Kind, hit.Doc)
	}
	// Output: sensor.celsius u8 Its temperature
}
