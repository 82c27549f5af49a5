//go:build !unix

package cli

import "sync/atomic"

// triggerOnSignal does nothing where there is no SIGUSR1.
func triggerOnSignal(*atomic.Bool) (stop func()) { return func() {} }
