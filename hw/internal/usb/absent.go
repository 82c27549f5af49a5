//go:build nousb || !((linux || darwin) && (amd64 || arm64))

package usb

import "errors"

// Available says why USB cannot be used.
func Available() error {
	return errors.New("this ibscript was built without USB; use a build for Linux or macOS, on amd64 or arm64, made without -tags nousb")
}

// Open fails in this build.
func Open() (Host, error) { return nil, Available() }
