// Package handle lets a public type stand for an internal one without showing it.
//
// The public type embeds [To] under an unexported alias. Packages of this module get at the
// internal value with [Of]; other programs cannot, and "go doc" lists nothing of it.
package handle

// To points to the value that a public type stands for.
type To[T any] struct{ inner *T }

// New returns a handle to a value.
func New[T any](inner *T) To[T] { return To[T]{inner} }

func (h To[T]) target() *T { return h.inner }

func (h *To[T]) point(inner *T) { h.inner = inner }

// Holder is a public value that stands for a T.
type Holder[T any] interface{ target() *T }

// Of returns the value that a public one stands for.
func Of[T any](public Holder[T]) *T { return public.target() }

// Wrap returns a public value that stands for an internal one, or nil for nil.
func Wrap[Public, T any, P interface {
	*Public
	point(*T)
}](inner *T) *Public {
	if inner == nil {
		return nil
	}
	public := new(Public)
	P(public).point(inner)
	return public
}

// Point makes a public value stand for another internal one.
func Point[T any](public interface{ point(*T) }, inner *T) { public.point(inner) }

// OrNil is [Of] for a pointer that may be nil.
func OrNil[Public, T any, P interface {
	*Public
	target() *T
}](public P) *T {
	if public == nil {
		return nil
	}
	return public.target()
}
