// Package dec is the decoder language and the condition language. It knows no protocol.
//
// [Compile] turns decoder files into a [Program], which is immutable and may be
// shared between goroutines, as may the conditions, expressions and templates
// compiled against it. A [Decoder] turns bytes into a [Packet], and belongs to
// one goroutine, as does everything bound to its shapes.
//
// Packets that have the same headers and fields share a [Shape]. Binding a
// condition to a shape folds away all that the shape decides, and leaves direct
// loads. [Matcher], [Getter] and [Formatter] do that binding on demand.
package dec
