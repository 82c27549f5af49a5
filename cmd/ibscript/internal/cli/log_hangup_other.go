//go:build !unix

package cli

import "github.com/ibscript/ibscript/internal/logging"

// reloadOnHangup does nothing where there is no SIGHUP.
func reloadOnHangup(*logging.Log, bool) {}
