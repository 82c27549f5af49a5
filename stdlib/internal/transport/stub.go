// Package transport follows connected queue pairs.
package transport

// Conn is a connection.
type Conn struct{}
type progress struct{}
