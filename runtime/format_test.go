package runtime_test

import (
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

var scriptLayouts = map[string]string{
	"\ufeff\r\n\r\nx=1 \r\n\r\n\r\n\r\ny=-x*2#c  ":                           "x = 1\n\ny = -x * 2  #c\n",
	"def f(a,b=1,*c,**d):\n\t# why\n\twhile a<3 :\n\t\ta+=1\n\treturn -a\n#": "def f(a, b = 1, *c, **d):\n    # why\n    while a < 3:\n        a += 1\n    return -a\n#\n",
	"x = f ( b'\\xff' , r'\\d#',1e-3,.5 ) [1:-1] .y":                         "x = f(b'\\xff', r'\\d#', 1e-3, .5)[1:-1].y\n",
	"f(a,{\n'k':[\n1,\n # two\n],\n   })":                                    "f(a, {\n    'k': [\n        1,\n        # two\n    ],\n})\n",
	"if not(a)and b in[1]:\n  '''keep  \n this'''\n  x=1+\\\n2":              "if not (a) and b in [1]:\n    '''keep  \n this'''\n    x = 1 + \\\n        2\n",
}

func TestFormatScript(t *testing.T) {
	for text, want := range scriptLayouts {
		if got, err := runtime.FormatScript(lang.Source{Name: "x.star", Text: text}); err != nil || got != want {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzFormatScript(f *testing.F) {
	for text := range scriptLayouts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		once, err := runtime.FormatScript(lang.Source{Text: text})
		if err != nil {
			return
		}
		if twice, err := runtime.FormatScript(lang.Source{Text: once}); err != nil || twice != once {
			t.Errorf("a second pass changed %q into %q, %v", once, twice, err)
		}
	})
}
