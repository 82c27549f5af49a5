package testenv

import (
	"os"
	"testing"

	"github.com/ibscript/ibscript/internal/veth"
)

// Namespace is one end of a Lab.
type Namespace = veth.Namespace

// Lab returns veth cables between two new network namespaces, which are removed after the test.
func Lab(t testing.TB, cables int) *veth.Lab {
	t.Helper()
	Program(t, "ip")
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
	lab, err := veth.New(cables)
	if err != nil {
		Missing(t, "a veth pair between network namespaces ("+err.Error()+")")
	}
	t.Cleanup(func() {
		if err := lab.Close(); err != nil {
			t.Error(err)
		}
	})
	return lab
}

// Sender returns a function that sends frames from an interface.
func Sender(t testing.TB, in Namespace, name string) func(frames ...[]byte) {
	t.Helper()
	sender, err := in.Sender(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sender.Close() }) // nothing is buffered
	return func(frames ...[]byte) {
		t.Helper()
		for _, frame := range frames {
			if _, err := sender.Write(frame); err != nil {
				t.Error(err)
				return
			}
		}
	}
}
