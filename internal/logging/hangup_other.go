//go:build !unix

package logging

// reloadOnHangup does nothing where there is no SIGHUP.
func reloadOnHangup(*Log, bool) {}
